// Rules that are read from instructions, against the compiler's tables and on code laid out by hand.

#include "runtime/cpu/code_flow.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "support/modules.hpp"
#include "unwind/rule.hpp"
#include "x86_64/instruction.hpp"

namespace nfr::test {
namespace {

struct Agreement {
  size_t asked = 0;
  size_t right = 0;
  size_t wrong = 0;

  // A frame that both pointers describe may be given by either, so only rules of one kind are compared.
  void add(const Rule& read, const Rule& compilers, Address pc) {
    asked++;
    if (read.kind == Rule::Kind::kNone || read.kind != compilers.kind) return;
    (read.frame_size == compilers.frame_size ? right : wrong)++;
    EXPECT_EQ(read.frame_size, compilers.frame_size) << "at " << std::hex << pc;
  }
};

struct Agreements {
  Agreement tops;
  Agreement callers;
  Agreement from_entries;
};

void compare_function(const Module& module, const FrameEntry& entry, Agreements& agreements) {
  const FlowImage image{[&](Address address) { return module.elf().bytes_at(address); },
                        [&](Address address) {
                          const std::optional<FrameEntry> function = module.frame_table().find(address - 1);
                          return function && function->end == address;
                        }};
  // A cold part begins with its function's frame in place.
  const Rule first = compile_rule(entry, entry.start);
  const bool is_called = first.kind == Rule::Kind::kFromStackPointer && first.frame_size == 8;
  for (Address pc = entry.start; pc < entry.end;) {
    const std::optional<Instruction> instruction = decode_instruction(image.bytes_at(pc));
    if (!instruction) return;
    const unsigned opcode = instruction->opcode;
    // The tables say nothing true of padding.
    if (opcode != 0x90 && opcode != Instruction::kEscaped + 0x1f) {
      agreements.tops.add(pd_flow_to_return(image, pc, false).rule, compile_rule(entry, pc), pc);
      if (is_called)
        agreements.from_entries.add(pd_flow_from_entry(image, entry.start, pc).rule, compile_rule(entry, pc),
                                    pc);
    }
    pc += instruction->size;
    if (opcode == 0xe8 || (opcode == 0xff && (instruction->reg & 7) == 2))
      agreements.callers.add(pd_flow_to_return(image, pc - 1, true).rule, compile_rule(entry, pc - 1), pc);
  }
}

class CodeFlow : public testing::Test {
 protected:
  static constexpr Address kStart = 0x1000;

  void SetUp() override {
    if (!kFollowsCode) GTEST_SKIP() << "this port follows no code";
  }

  Rule to_return(Address offset, bool is_in_call = false) const {
    return pd_flow_to_return(image_, kStart + offset, is_in_call).rule;
  }
  FlowResult from_entry(Address offset) const { return pd_flow_from_entry(image_, kStart, kStart + offset); }

  std::vector<uint8_t> code_;
  FlowImage image_{[this](Address address) { return slice_from(code_, address - kStart); },
                   [](Address) { return false; }};
};

TEST_F(CodeFlow, AgreesWithTheCompilersTablesInTheCLibrary) {
  constexpr Address kMaxFunctionSize = 400;
  Dl_info library;
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "getlogin"), &library), 0);
  const auto module = open_module(library.dli_fname);
  const elf::Section& text = *module->elf().section(".text");
  Agreements agreements;
  for (Address pc = text.address; pc < text.address + text.size; pc += kMaxFunctionSize) {
    const std::optional<FrameEntry> entry = module->frame_table().find(pc);
    // Assembly may have an empty entry although it has a frame.
    if (entry && entry->end - entry->start <= kMaxFunctionSize &&
        as_text(entry->instructions).find_first_not_of('\0') != std::string_view::npos) {
      compare_function(*module, *entry, agreements);
    }
  }
  if (agreements.tops.asked == 0) GTEST_SKIP() << "this C library has no unwind tables";
  EXPECT_GT(agreements.tops.right, agreements.tops.asked * 8 / 10);
  EXPECT_GT(agreements.callers.right, agreements.callers.asked * 7 / 10);
  EXPECT_GT(agreements.from_entries.right, agreements.from_entries.asked * 8 / 10);
}

TEST_F(CodeFlow, FindsTheSavedFramePointer) {
  // push %rbp; mov %rsp, %rbp; sub %rax, %rsp; nop; leave; ret
  code_ = {0x55, 0x48, 0x89, 0xe5, 0x48, 0x29, 0xc4, 0x90, 0xc9, 0xc3};
  for (const Rule& rule : {to_return(0), from_entry(0).rule, from_entry(9).rule}) {
    EXPECT_EQ(rule.kind, Rule::Kind::kFromStackPointer);
    EXPECT_EQ(rule.frame_size, 8);
    EXPECT_EQ(rule.frame_pointer_offset, 0);
  }
  for (const Rule& rule : {to_return(7), from_entry(7).rule}) {
    EXPECT_EQ(rule.kind, Rule::Kind::kFromFramePointer);
    EXPECT_EQ(rule.frame_size, 16);
    EXPECT_EQ(rule.frame_pointer_offset, -16);
  }
}

TEST_F(CodeFlow, DoesNotTakePushesForACall) {
  // The end of a lea; push %rbx; mov %edx, %ebx; pop %rbx; ret
  code_ = {0xff, 0x53, 0x89, 0xd3, 0x5b, 0xc3};
  EXPECT_EQ(to_return(2).frame_size, 16);
}

TEST_F(CodeFlow, GivesNoRuleWithoutAPathToAReturn) {
  // A jump to itself, a trap, and an instruction that is cut short. Then push %rax; call *%rax, which never
  // returns; and the next function's ret.
  for (const auto& [code, offset] : {std::pair<std::vector<uint8_t>, Address>{{0xeb, 0xfe, 0xc3}, 0},
                                     {{0x0f, 0x0b, 0xc3}, 0},
                                     {{0x48, 0x81, 0xc4, 0xc3}, 0},
                                     {{0x50, 0xff, 0xd0, 0xc3}, 2}}) {
    code_ = code;
    EXPECT_EQ(to_return(offset, offset != 0).kind, Rule::Kind::kNone);
  }
}

TEST_F(CodeFlow, BelievesAnUnalignedCallOnlyIfItsTargetReturns) {
  // call 1f; ret; 1: ret
  code_ = {0xe8, 1, 0, 0, 0, 0xc3, 0xc3};
  EXPECT_EQ(to_return(4, true).frame_size, 8);
  code_.back() = 0xf4;
  EXPECT_EQ(to_return(4, true).kind, Rule::Kind::kNone);
}

TEST_F(CodeFlow, FollowsATailCallIntoAnEndlessLoop) {
  // jmp 1f; ret; 1: sub $24, %rsp; 2: vpaddd %zmm1, %zmm2, %zmm3; jmp 2b
  code_ = {0xeb, 1, 0xc3, 0x48, 0x83, 0xec, 24, 0x62, 0xf1, 0x6d, 0x48, 0xfe, 0xd9, 0xeb, 0xf8};
  EXPECT_EQ(from_entry(13).rule.frame_size, 32);
  const FlowResult elsewhere = from_entry(2);
  EXPECT_FALSE(elsewhere.has_arrived);
  EXPECT_FALSE(elsewhere.has_unknown_exits);
}

TEST_F(CodeFlow, DoesNotCountOneTurnOfALoopOfProbes) {
  // 1: sub $4096, %rsp; cmp %r11, %rsp; jne 1b; nop
  code_ = {0x48, 0x81, 0xec, 0, 0x10, 0, 0, 0x4c, 0x39, 0xdc, 0x75, 0xf4, 0x90};
  EXPECT_TRUE(from_entry(12).has_arrived);
  EXPECT_EQ(from_entry(12).rule.kind, Rule::Kind::kNone);
}

TEST_F(CodeFlow, FindsTheStackPointerThatARealignedFrameHasSaved) {
  // push %r10; nop; mov -8(%rbp), %r10; leave; lea -8(%r10), %rsp; ret
  code_ = {0x41, 0x52, 0x90, 0x4c, 0x8b, 0x55, 0xf8, 0xc9, 0x49, 0x8d, 0x62, 0xf8, 0xc3};
  EXPECT_TRUE(to_return(2).details.is_chained);
  EXPECT_EQ(to_return(2).frame_size, -8);
  // It is not there yet.
  EXPECT_EQ(to_return(0).kind, Rule::Kind::kNone);
}

}  // namespace
}  // namespace nfr::test
