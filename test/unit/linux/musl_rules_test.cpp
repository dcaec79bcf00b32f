// The musl port reads rules from instructions. The build renames its entry, so that it links beside this
// port's.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "linux_musl/x86_64/instruction.hpp"
#include "runtime/cpu/native_unwind.hpp"
#include "support/modules.hpp"
#include "unwind/rule.hpp"

namespace nfr {

Rule musl_rule_from_code(const CodeImage& image, Address address);

namespace test {
namespace {

class MuslRules : public testing::Test {
 protected:
  static constexpr Address kStart = 0x1000;

  void SetUp() override {
    if (!std::string_view(NFR_TARGET).ends_with("-x86_64")) GTEST_SKIP() << "the code is that of x86_64";
  }

  static Rule rule_in(const std::vector<uint8_t>& code, Address offset) {
    return musl_rule_from_code({[&](Address address) { return slice_from(code, address - kStart); }, {}},
                               kStart + offset);
  }
};

struct Agreement {
  size_t asked = 0;
  size_t right = 0;
  size_t wrong = 0;

  // A frame that both pointers describe may be given by either, so only rules of one kind are compared.
  void add(const Rule& read, const Rule& compilers) {
    asked++;
    if (read.kind != Rule::Kind::kNone && read.kind == compilers.kind)
      (read.frame_size == compilers.frame_size ? right : wrong)++;
  }
};

void compare_function(const ElfFile& file, const FrameEntry& entry, Agreement& tops, Agreement& callers) {
  const CodeImage image{[&](Address address) { return file.bytes_at(address); }, {}};
  for (Address pc = entry.start; pc < entry.end;) {
    const std::optional<Instruction> instruction = decode_instruction(file.bytes_at(pc));
    if (!instruction) return;
    const unsigned opcode = instruction->opcode;
    // The tables say nothing true of padding.
    if (opcode != 0x90 && opcode != Instruction::kEscaped + 0x1f)
      tops.add(musl_rule_from_code(image, pc), compile_rule(entry, pc));
    pc += instruction->size;
    if (opcode == 0xe8 || (opcode == 0xff && (instruction->reg & 7) == 2))
      callers.add(musl_rule_from_code(image, pc - 1), compile_rule(entry, pc - 1));
  }
}

TEST_F(MuslRules, AgreeWithTheCompilersTablesInTheCLibrary) {
  constexpr Address kMaxFunctionSize = 400;
  Dl_info library;
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "getlogin"), &library), 0);
  const auto module = open_module(library.dli_fname);
  const elf::Section& text = *module->elf().section(".text");
  Agreement tops;
  Agreement callers;
  for (Address pc = text.address; pc < text.address + text.size; pc += kMaxFunctionSize) {
    const std::optional<FrameEntry> entry = module->frame_table().find(pc);
    // Assembly may have an empty entry although it has a frame.
    if (entry && entry->end - entry->start <= kMaxFunctionSize &&
        as_text(entry->instructions).find_first_not_of('\0') != std::string_view::npos) {
      compare_function(module->elf(), *entry, tops, callers);
    }
  }
  if (tops.asked == 0) GTEST_SKIP() << "this C library has no unwind tables";
  EXPECT_EQ(tops.wrong, 0U);
  EXPECT_EQ(callers.wrong, 0U);
  EXPECT_GT(tops.right, tops.asked * 8 / 10);
  EXPECT_GT(callers.right, callers.asked * 7 / 10);
}

TEST_F(MuslRules, FindTheSavedFramePointer) {
  // push %rbp; mov %rsp, %rbp; sub %rax, %rsp; nop; leave; ret
  const std::vector<uint8_t> code = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x29, 0xc4, 0x90, 0xc9, 0xc3};
  EXPECT_EQ(rule_in(code, 0).kind, Rule::Kind::kFromStackPointer);
  EXPECT_EQ(rule_in(code, 0).frame_size, 8);
  EXPECT_EQ(rule_in(code, 0).frame_pointer_offset, 0);
  EXPECT_EQ(rule_in(code, 7).kind, Rule::Kind::kFromFramePointer);
  EXPECT_EQ(rule_in(code, 7).frame_size, 16);
  EXPECT_EQ(rule_in(code, 7).frame_pointer_offset, -16);
}

TEST_F(MuslRules, DoNotTakePushesForACall) {
  // The end of a jump; nop; push %r12; push %rbp; push %rbx; pop %rbx; pop %rbp; pop %r12; ret
  EXPECT_EQ(rule_in({0xff, 0x90, 0x41, 0x54, 0x55, 0x53, 0x5b, 0x5d, 0x41, 0x5c, 0xc3}, 5).frame_size, 24);
  // The end of a lea; push %rbx; mov %edx, %ebx; pop %rbx; ret
  EXPECT_EQ(rule_in({0xff, 0x53, 0x89, 0xd3, 0x5b, 0xc3}, 2).frame_size, 16);
}

TEST_F(MuslRules, GiveNoneWithoutAWayToAReturn) {
  // A jump to itself, a trap, and an instruction that is cut short.
  EXPECT_EQ(rule_in({0xeb, 0xfe, 0xc3}, 0).kind, Rule::Kind::kNone);
  EXPECT_EQ(rule_in({0x0f, 0x0b, 0xc3}, 0).kind, Rule::Kind::kNone);
  EXPECT_EQ(rule_in({0x48, 0x81, 0xc4, 0xc3}, 0).kind, Rule::Kind::kNone);
  // push %rax; call *%rax, which never returns; and the next function's ret.
  EXPECT_EQ(rule_in({0x50, 0xff, 0xd0, 0xc3}, 2).kind, Rule::Kind::kNone);
}

TEST_F(MuslRules, KnowAThreadsStartAndASignalsReturn) {
  EXPECT_EQ(rule_in({0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1, 0xf4}, 5).kind, Rule::Kind::kRoot);
  const std::vector<uint8_t> restorer = {0x90, 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  EXPECT_TRUE(rule_in(restorer, 0).is_signal_frame);
  EXPECT_TRUE(rule_in(restorer, 1).is_signal_frame);
}

}  // namespace
}  // namespace test
}  // namespace nfr
