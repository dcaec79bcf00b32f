#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "support/modules.hpp"
#include "support/scratch_directory.hpp"
#include "symbols/debug_file.hpp"
#include "symbols/long_name.hpp"
#include "utilities/text.hpp"

namespace nfr::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

// Every chain of calls in a function, as "outer>inlined>inlined".
std::set<std::string> chains_in(const Module& module, std::string_view function) {
  std::set<std::string> chains;
  const Extent extent = find_symbol(module, function);
  const auto names = ModuleNames::read(module);
  for (Address address = extent.start; address < extent.start + extent.size; address++) {
    std::string chain;
    for (const SourceFrame& frame : names->describe(address)) {
      EXPECT_GT(frame.line, 0);
      chain.insert(0, (frame.inlined ? ">" : "") + frame.function.qualified);
    }
    chains.insert(chain);
  }
  return chains;
}

TEST(Symbols, ANameHoldsOnlyInsideItsExtent) {
  if (!std::string_view(NFR_TARGET).ends_with("-x86_64"))
    GTEST_SKIP() << "the symbols are in x86_64 assembly";
  const auto module = open_module(NFR_SPECIMEN);
  const Address start = find_symbol(*module, "plain").start;
  const auto name = [&](Address offset) {
    return ModuleNames::read(*module)->describe(start + offset).back().function.qualified;
  };
  const auto nameless = [&](Address offset) { return fmt::format("libspecimen.so+{:#x}", start + offset); };
  // Of its three names.
  EXPECT_EQ(name(0), "plain");
  EXPECT_EQ(name(15), "plain");
  // A stripped function is one name; code without unwind data has one for each address.
  EXPECT_EQ(name(16), nameless(16));
  EXPECT_EQ(name(31), nameless(16));
  EXPECT_EQ(name(40), nameless(40));
  EXPECT_EQ(name(63), "sizeless");
  EXPECT_EQ(name(64), nameless(64));
}

TEST(Symbols, InlinedCallsHaveTheirSourceNames) {
  for (const char* path : {NFR_SPECIMEN, NFR_COMPRESSED_SPECIMEN}) {
    EXPECT_THAT(chains_in(*open_module(path), "outer"),
                ElementsAre("outer", "outer>aliased", "outer>aliased>shapes::inner"));
  }
}

TEST(Symbols, InlinedRecursionIsACall) {
  if (std::string_view(__VERSION__).find("Clang") != std::string_view::npos)
    GTEST_SKIP() << "Clang does not inline a function into itself";
  EXPECT_THAT(chains_in(*open_module(NFR_SPECIMEN), "recursive"), Contains("recursive>recursive"));
}

TEST(Symbols, DwarfThatCannotBeInflatedCostsOnlyTheLines) {
  const auto intact = open_module(NFR_COMPRESSED_SPECIMEN);
  const ElfFile& file = intact->elf();
  std::string bytes(as_text(file.bytes()));
  const elf::Section* info = file.section(".debug_info");
  const elf::Section* abbreviations = file.section(".debug_abbrev");
  ASSERT_NE(abbreviations->flags & elf::kCompressedSection, 0U);
  // .debug_info passes for plain, and another section fails its checksum.
  const elf::Section plain{
      .name = info->name, .type = info->type, .offset = info->offset, .size = info->size};
  std::memcpy(&bytes[file.header().sections_offset + (info - file.sections().data()) * sizeof plain], &plain,
              sizeof plain);
  bytes[abbreviations->offset + abbreviations->size - 1] ^= 1;

  const ScratchDirectory directory;
  const auto frames = ModuleNames::read(*open_module(directory.write("a.so", bytes)))
                          ->describe(find_symbol(*intact, "outer").start);
  ASSERT_EQ(frames.size(), 1U);
  EXPECT_EQ(frames[0].function.qualified, "outer");
  EXPECT_EQ(frames[0].line, 0);
}

TEST(Symbols, ADebugFileMustBeOfTheSameBuild) {
  const auto module = open_module(NFR_SPECIMEN);
  const std::string id = to_hex(module->elf().build_id());
  const std::string name = ".build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug";
  const ScratchDirectory directory;
  std::string bytes(as_text(module->elf().bytes()));
  directory.write(name, bytes);
  EXPECT_TRUE(find_debug_file(module->elf(), module->path(), {{directory.path()}}));
  bytes[module->elf().build_id().data() - module->elf().bytes().data()] ^= 1;
  directory.write(name, bytes);
  EXPECT_FALSE(find_debug_file(module->elf(), module->path(), {{directory.path()}}));
}

TEST(Symbols, ModulesInAMapDoNotOverlap) {
  const MappedModule first(open_module(NFR_SPECIMEN), 0x100000);
  ModuleMap map;
  EXPECT_TRUE(map.add(first));
  EXPECT_FALSE(map.add({first.module, first.bias + 1}));
  EXPECT_FALSE(map.add({first.module, first.bias - 1}));
  EXPECT_NE(map.find(first.end - 1), nullptr);
  EXPECT_EQ(map.find(first.end), nullptr);
}

TEST(Demangling, CppLosesItsParametersToAList) {
  const FunctionName name = demangle("_ZNK2ns5TableIiE4findEPKcSt4pairIilEPFviiE");
  EXPECT_EQ(name.qualified, "ns::Table<int>::find");
  EXPECT_THAT(name.parameters, ElementsAre("char const*", "std::pair<int, long>", "void (*)(int, int)"));
  EXPECT_TRUE(name.is_cpp);
  EXPECT_EQ(demangle("_ZN1AclEv").qualified, "A::operator()");
  EXPECT_THAT(demangle("_ZN1AclEv").parameters, IsEmpty());
  EXPECT_EQ(demangle("_Z3maxIiET_S0_S0_").qualified, "max<int>");
}

TEST(Demangling, RustLosesItsHashes) {
  EXPECT_EQ(demangle("_ZN4core3fmt5write17h0123456789abcdefE").qualified, "core::fmt::write");
  EXPECT_EQ(demangle("_ZN3app13Pair$LT$T$GT$3new17h0123456789abcdefE").qualified, "app::Pair<T>::new");
  EXPECT_EQ(demangle("_RNvNtCs1234_7mycrate3foo3bar").qualified, "mycrate::foo::bar");
  EXPECT_FALSE(demangle("_ZN4core3fmt5write17h0123456789abcdefE").is_cpp);
}

TEST(Demangling, ACompilersCopiesHaveTheFunctionsName) {
  for (const char* symbol : {"f.cold", "f.part.0", "f.isra.0.cold", "f.constprop.2.isra.1", "_Z1fv.llvm.123"})
    EXPECT_EQ(demangle(symbol).qualified, "f") << symbol;
  for (const char* symbol : {"main", "_Znot_mangled", "runtime.main", ".cold"})
    EXPECT_EQ(demangle(symbol).qualified, symbol);
}

// Each level of these names the one before it twice, so that in full they would fill terabytes.
TEST(Demangling, ANameThatExplodesIsCutShort) {
  constexpr std::string_view kDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string cpp = "_Z1f1AIiE";
  for (const char level : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"))
    cpp += fmt::format("S_IS{0}_S{0}_E", level);
  EXPECT_EQ(demangle(cpp).qualified, "f");

  std::string rust = "IC1fThhE";
  for (size_t level = 0, last = 4; level < 40; level++) {
    const size_t link = std::exchange(last, rust.size()) - 1;
    rust += fmt::format("TB{0}{1}_B{0}{1}_E", kDigits[link / 62], kDigits[link % 62]);
  }
  const std::string name = demangle("_R" + rust + "E").qualified;
  EXPECT_TRUE(name.starts_with("f::<(u8, u8), ") && name.size() <= kMaxNameLength) << name;
}

TEST(Demangling, ASuffixIsCutOnlyWhereItIsOne) {
  const std::pair<const char*, const char*> cases[] = {
      {"_ZN3sim4stepEv._omp_fn.0", "sim::step._omp_fn.0"},
      {"step._omp_fn.1.constprop.0.cold", "step._omp_fn.1"},
      {"_Z1fv.__uniq.123456.llvm.42", "f"},
      {"f.cold.1", "f"},
      {"f.specialized.2", "f"},
      {"sum.avx2", "sum.avx2"},
      {"pkg.part.Body", "pkg.part.Body"},
      {"pkg.cold_path", "pkg.cold_path"},
      {"_ZN44_$LT$store..part..Body$u20$as$u20$a..Run$GT$2go17h0123456789abcdefE.llvm.7",
       "<store::part::Body as a::Run>::go"},
      {"_ZN3app20caf$ue9$$LT$a..b$GT$17h0123456789abcdefE", "app::caf\u00e9<a::b>"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(demangle(symbol).qualified, name);
}

TEST(LongNames, LoseTemplateArgumentsAndStayApart) {
  const auto shorten = [](const std::string& name) { return shorten_name(name, name); };
  const std::string filler(kMaxNameLength, 'x');
  const std::string first = shorten("Engine<List<" + filler + ", 1>, int>::operator<< <long>");
  EXPECT_THAT(first, testing::MatchesRegex(R"(Engine<List<\.\.\.#[0-9a-f]+>, int>::operator<< <long>)"));
  EXPECT_NE(first, shorten("Engine<List<" + filler + ", 2>, int>::operator<< <long>"));

  const std::string plain = shorten("head_" + filler + "_tail");
  EXPECT_TRUE(plain.starts_with("head_") && plain.ends_with("_tail") && plain.size() <= kMaxNameLength);
  EXPECT_NE(plain, shorten("head_x" + filler + "_tail"));
}

}  // namespace
}  // namespace nfr::test
