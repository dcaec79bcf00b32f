// Whatever comes from a recorded program may be anything. Each round is a function of its seed.
// NFR_FUZZ_SCALE=N runs N times the rounds; NFR_FUZZ_SEED=N starts at that seed and prints each.

#include <iostream>

#include "runtime/process/process.hpp"
#include "support/damage.hpp"
#include "support/go_program.hpp"
#include "support/loaded_image.hpp"
#include "support/modules.hpp"
#include "support/pe_image.hpp"
#include "support/port.hpp"
#include "support/scratch_directory.hpp"
#include "transport/ring_reader.hpp"
#include "transport/ring_writer.hpp"
#include "utilities/text.hpp"

// Makes a huge allocation a failure under ASan.
extern "C" const char* __asan_default_options() { return "max_allocation_size_mb=128"; }

namespace nfr::test {
namespace {

constexpr Address kStack = 0x7000'0000;
constexpr Address kBias = 0x1000'0000;

std::optional<uint64_t> setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? parse_number<uint64_t>(text) : std::nullopt;
}

void for_each_seed(uint64_t rounds, const std::function<void(Random&)>& round) {
  const std::optional<uint64_t> first = setting("NFR_FUZZ_SEED");
  rounds *= setting("NFR_FUZZ_SCALE").value_or(1);
  for (uint64_t seed = first.value_or(0); rounds-- > 0 && !testing::Test::HasFailure(); seed++) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    if (first) std::cerr << "seed " << seed << '\n';
    Random random(seed);
    round(random);
  }
}

// Half of the words are taken from `code`, to keep the walk going.
void walk_random_stack(Walker& walker, const ModuleMap& map, std::span<const Address> code, Random& random) {
  std::vector<Address> words(random.below(128));
  const size_t size = words.size() * sizeof(Address);
  StackSample sample{{}, kStack, {reinterpret_cast<const uint8_t*>(words.data()), size}};
  const auto in_code = [&] { return code[random.below(code.size())]; };
  for (Address& word : words) word = random.one_in(2) ? in_code() : misleading_word(sample, map, random);
  for (Address& value : sample.top.registers) value = misleading_word(sample, map, random);
  if (!random.one_in(8)) sample.top.registers[kCpuAbi.stack_pointer] = kStack;
  sample.top.pc = random.one_in(8) ? misleading_word(sample, map, random) : in_code();
  sample.only_pc_and_sp = random.one_in(4);
  const size_t most_frames = 1 + random.below(256);
  EXPECT_EQ(broken_promise(walker.walk(sample, map, most_frames), sample, map, most_frames), "");
}

// Addresses that have unwind data, with every kind of rule equally likely although some are rare.
std::vector<Address> code_of(const MappedModule& mapped) {
  std::map<Rule::Kind, std::vector<Address>> by_kind;
  Random random(0);
  for (int tries = 0; tries < 20000; tries++) {
    const Address address = mapped.start - mapped.bias + random.below(mapped.end - mapped.start);
    if (const auto entry = mapped.module->frame_table().find(address))
      by_kind[compile_rule(*entry, address).kind].push_back(address + mapped.bias);
  }
  std::vector<Address> code;
  for (const auto& [kind, addresses] : by_kind) {
    for (int i = 0; i < 256; i++) code.push_back(addresses[random.below(addresses.size())]);
  }
  return code;
}

TEST(Fuzz, RandomRegistersAndStacksOverRealModules) {
  SKIP_ON_STUBS("has no registers to unwind with");
  std::set<std::string> paths = {NFR_SPECIMEN};
  const auto mappings = os::code_mappings(own_process_id());
  ASSERT_TRUE(mappings);
  for (const os::CodeMapping& mapping : *mappings) paths.insert(mapping.path);
  ModuleMap map;
  std::vector<Address> code;
  for (const std::string& path : paths) {
    const Address bias = map.modules().empty() ? kBias : align_up(map.modules().back().end, 4096);
    const MappedModule mapped(open_module(path), bias);
    ASSERT_TRUE(map.add(mapped)) << path;
    std::ranges::copy(code_of(mapped), std::back_inserter(code));
  }
  Walker walker;
  for_each_seed(15000, [&](Random& random) { walk_random_stack(walker, map, code, random); });
}

TEST(Fuzz, DamagedPeFiles) {
  SKIP_ON_STUBS("has no registers to unwind with");
  if (!kReadsPeFiles) GTEST_SKIP() << "this build has another word size or byte order";
  const PeSpecimen specimen;
  std::vector<Address> code;
  for (Address address = specimen.leaf; address < specimen.hidden + 16; address++)
    code.push_back(kBias + address);
  Walker walker;
  for_each_seed(5000, [&](Random& random) {
    std::vector<uint8_t> bytes = specimen.bytes;
    for (uint64_t hits = random.below(24); hits > 0; hits--) damage_bytes(bytes, random);
    if (random.one_in(16)) bytes.resize(1 + random.below(bytes.size()));
    const std::shared_ptr<const Module> module = pe_module(bytes, random.next());
    const auto names = ModuleNames::read(*module);
    for (int i = 0; i < 24; i++)
      EXPECT_EQ(names->describe(code[random.below(code.size())] - kBias).size(), 1U);
    if (module->pe() != nullptr) {
      EXPECT_TRUE(module->pe()->has_head(bytes));
    }
    ModuleMap map;
    map.add({module, kBias});
    walk_random_stack(walker, map, code, random);
  });
}

struct Region {
  uint64_t offset;
  uint64_t size;
};

// The parts of the file that are parsed. Each is as likely to be hit as any other, whatever its size.
std::vector<Region> regions_of(const ElfFile& file) {
  std::vector<Region> regions = {
      {0, sizeof(elf::Header)},
      {file.header().segments_offset, file.segments().size() * sizeof(elf::Segment)}};
  for (size_t i = 0; i < file.sections().size(); i++) {
    const elf::Section& section = file.sections()[i];
    for (const char* prefix : {".eh_frame", ".debug_", ".note", ".sym", ".str", ".dyns", ".shstr"}) {
      if (!file.name_of(section).starts_with(prefix)) continue;
      regions.push_back({file.header().sections_offset + i * sizeof section, sizeof section});
      regions.insert(regions.end(), file.name_of(section) == ".eh_frame" ? 8 : 2,
                     {section.offset, section.size});
    }
  }
  return regions;
}

void use_damaged_copies(const std::string& path) {
  const MappedModule original(open_module(path), kBias);
  const ByteSpan intact = original.module->elf().bytes();
  const std::vector<Region> regions = regions_of(original.module->elf());
  const std::vector<Address> code = code_of(original);
  const elf::Section& text = *original.module->elf().section(".text");
  const ScratchDirectory directory;
  Walker walker;
  for_each_seed(1000, [&](Random& random) {
    std::vector<uint8_t> bytes(intact.begin(), intact.end());
    for (uint64_t places = 1 + random.below(4); places > 0; places--) {
      const Region region = regions[random.below(regions.size())];
      for (uint64_t hits = 1 + random.below(6); hits > 0; hits--)
        damage_bytes(std::span(bytes).subspan(region.offset, region.size), random);
    }
    if (random.one_in(16)) bytes.resize(1 + random.below(bytes.size()));
    // A mapping shows a write to the file's bytes, and a copy shows ASan a read past their end.
    const auto module = random.one_in(2)
                            ? open_module(directory.write("damaged.so", as_text(bytes)))
                            : std::make_shared<Module>(random.next(), "damaged.so", copy_as_file(bytes));
    const auto names = ModuleNames::read(*module);
    for (int i = 0; i < 24; i++) {
      const std::vector<SourceFrame> frames = names->describe(text.address + random.below(text.size));
      ASSERT_FALSE(frames.empty());
      ASSERT_FALSE(frames.back().inlined);
      for (const SourceFrame& frame : frames) ASSERT_NE(frame.function.qualified, "");
    }
    ModuleMap map;
    map.add({module, kBias});
    for (int i = 0; i < 16 && !kOnStubs; i++) walk_random_stack(walker, map, code, random);
  });
}

TEST(Fuzz, DamagedElfFile) { use_damaged_copies(NFR_SPECIMEN); }

TEST(Fuzz, DamagedElfFileWithCompressedDwarf) { use_damaged_copies(NFR_COMPRESSED_SPECIMEN); }

TEST(Fuzz, DamagedGoTable) {
  std::vector<Address> code;
  for (Address address = go::kText; address <= go::start_of(go::kFunctionCount); address++)
    code.push_back(kBias + address);
  Walker walker;
  for_each_seed(3000, [&](Random& random) {
    std::vector<uint8_t> bytes = go::program(static_cast<go::Version>(random.below(3)));
    for (uint64_t hits = 1 + random.below(8); hits > 0; hits--) damage_bytes(bytes, random);
    const auto module = std::make_shared<Module>(random.next(), "damaged", copy_as_file(bytes));
    const auto names = ModuleNames::read(*module);
    for (int i = 0; i < 16; i++) {
      const SourceFrame frame = names->describe(code[random.below(code.size())] - kBias).back();
      ASSERT_NE(frame.function.qualified, "");
      ASSERT_GE(frame.line, 0);
    }
    ModuleMap map;
    map.add({module, kBias});
    for (int i = 0; i < 4 && !kOnStubs; i++) walk_random_stack(walker, map, code, random);
  });
}

TEST(Fuzz, DamagedImageInMemory) {
  const auto original = open_module(NFR_SPECIMEN);
  const ElfFile& file = original->elf();
  std::vector<Region> regions = {
      {0, file.header().segments_offset + file.segments().size() * sizeof(elf::Segment)}};
  for (const char* name : {".dynamic", ".dynsym", ".gnu.hash", ".hash"}) {
    if (const elf::Section* section = file.section(name))
      regions.push_back({section->address, section->size});
  }
  for_each_seed(3000, [&](Random& random) {
    LoadedImage loaded(file);
    for (uint64_t hits = 1 + random.below(6); hits > 0; hits--) {
      const Region region = regions[random.below(regions.size())];
      damage_bytes(std::span(loaded.memory).subspan(region.offset, region.size), random);
    }
    const std::vector<uint8_t> image = loaded.rebuild();
    ASSERT_LE(image.size(), loaded.memory.size() + (64 << 10));
    const Module module(0, "damaged.so", copy_as_file(image));
    ASSERT_NE(ModuleNames::read(module)->describe(file.section(".text")->address).back().function.qualified,
              "");
  });
}

TEST(Fuzz, DamagedSymbolNames) {
  constexpr std::string_view kLetters = "_0123456789ABCDEFIJKLMNOPRSTUXYZabcdfilprstuv$.";
  constexpr std::string_view kSymbols[] = {
      "_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_",
      "_ZZ4mainENKUlT_E_clIiEEDaS_", "_ZN4core3fmt5write17h0123456789abcdefE",
      "_RINvNtC3std3mem8align_ofTjNtB2_4SomeEEC3app"};
  for_each_seed(10000, [&](Random& random) {
    std::string symbol(kSymbols[random.below(std::size(kSymbols))]);
    for (uint64_t edits = 1 + random.below(4); edits > 0; edits--)
      symbol.replace(2 + random.below(symbol.size() - 1), random.below(2), 1,
                     kLetters[random.below(kLetters.size())]);
    EXPECT_NE(demangle(symbol).qualified, "") << symbol;
  });
}

TEST(Fuzz, RandomBytesInARing) {
  constexpr size_t kSize = 4096;
  for_each_seed(3000, [&](Random& random) {
    std::vector<uint8_t> memory(kSize);
    const RingWriter writer(memory.data(), kSize);
    writer.format(kMillisecond);
    Result<RingReader> reader = RingReader::open(memory);
    ASSERT_TRUE(reader);
    const auto scribble = [&] {
      const uint64_t place = random.below(4);
      if (place > 0)
        return damage_bytes(std::span(memory).first(place == 1 ? sizeof(RingControl) : kSize), random);
      const auto offset = [&] { return static_cast<uint32_t>(random.below(kSize)); };
      const uint32_t read = RingCursors::unpack(writer.control()->cursors).read;
      writer.control()->cursors = RingCursors{offset(), random.one_in(2) ? read : offset()}.pack();
    };
    for (int turn = 0; turn < 16; turn++) {
      // The writer is the program's own code, so it runs only on cursors that it could have left.
      for (uint64_t left = random.below(12); left > 0 && (writer.control()->cursors & 0x7'0000'0007) == 0;
           left--) {
        auto* record = writer.reserve<ThreadEndRecord>(random.below(400));
        if (record != nullptr && !random.one_in(32)) RingWriter::commit(record);
      }
      for (uint64_t hits = random.below(3); hits > 0; hits--) scribble();
      size_t visited = 0;
      const double fullness = reader->drain(
          [&](RecordKind, ByteSpan bytes) {
            ASSERT_GE(bytes.data(), memory.data() + RingControl::kSize);
            ASSERT_LE(bytes.data() + bytes.size(), memory.data() + kSize);
            visited += bytes.size();
            if (random.one_in(16)) scribble();
          },
          random.one_in(4) ? RingReader::Writers::kGone : RingReader::Writers::kRunning);
      ASSERT_LE(visited, 2 * kSize);
      ASSERT_TRUE(fullness >= 0 && fullness <= 1) << fullness;
      ASSERT_GE(reader->take_loss().cpu_time, 0);
    }
  });
}

}  // namespace
}  // namespace nfr::test
