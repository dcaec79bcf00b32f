// .debug_frame laid out by hand, in each version and format.

#include <gtest/gtest.h>

#include "support/damage.hpp"
#include "support/modules.hpp"
#include "symbols/frame_table.hpp"
#include "unwind/rule.hpp"

namespace nfr::test {
namespace {

class DebugFrames : public testing::Test {
 protected:
  template <typename Value>
  static void append(std::string& out, Value value) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void add_record(uint64_t id, const std::string& body, bool is_64_bit) {
    if (is_64_bit) {
      append(section_, UINT32_MAX);
      append(section_, uint64_t{sizeof id + body.size()});
      append(section_, id);
    } else {
      append(section_, static_cast<uint32_t>(sizeof(uint32_t) + body.size()));
      append(section_, static_cast<uint32_t>(id));
    }
    section_ += body;
  }

  // A CIE, and an FDE for 16 bytes.
  void add_function(Address start, char version, bool is_64_bit) {
    const size_t cie = section_.size();
    std::string head = {version, 0};
    if (version == 4) head += {sizeof(Address), 0};
    add_record(UINT64_MAX, head + "\x01\x78\x10\x0c\x07\x08", is_64_bit);
    std::string range;
    append(range, start);
    append(range, Address{16});
    add_record(cie, range + "\x0e\x20", is_64_bit);
  }

  DebugFrameTable table() const { return {{section_.begin(), section_.end()}, module_->elf()}; }

  std::shared_ptr<const Module> module_ = open_module(NFR_SPECIMEN);
  Address text_ = module_->elf().section(".text")->address;
  std::string section_;
};

TEST_F(DebugFrames, EveryVersionAndFormatIsRead) {
  Address start = text_;
  for (const char version : {1, 3, 4}) {
    for (const bool is_64_bit : {false, true}) add_function(start += 32, version, is_64_bit);
  }
  const DebugFrameTable frames = table();
  for (; start > text_; start -= 32) {
    const std::optional<FrameEntry> entry = frames.find(start + 15);
    ASSERT_TRUE(entry);
    EXPECT_EQ(entry->start, start);
    EXPECT_EQ(entry->data_alignment, -8);
    EXPECT_EQ(entry->return_address_column, 16U);
    EXPECT_EQ(as_text(entry->instructions), "\x0e\x20");
    EXPECT_FALSE(frames.find(start + 16));
  }
}

TEST_F(DebugFrames, DroppedFunctionsAndUnknownVersionsAreLeftOut) {
  add_function(0, 1, false);
  add_function(text_, 2, false);
  add_function(text_ + 32, 1, false);
  EXPECT_FALSE(table().find(4));
  EXPECT_FALSE(table().find(text_));
  EXPECT_TRUE(table().find(text_ + 32));
}

TEST_F(DebugFrames, DamageGivesNoEntryForAnotherAddress) {
  for (const char version : {1, 3, 4}) add_function(text_ + version * 16, version, version == 3);
  for (uint64_t seed = 0; seed < 2000; seed++) {
    Random random(seed);
    std::vector<uint8_t> bytes(section_.begin(), section_.end());
    for (int hits = 0; hits < 3; hits++) damage_bytes(bytes, random);
    const DebugFrameTable frames(std::move(bytes), module_->elf());
    const Address address = text_ + random.below(80);
    if (const std::optional<FrameEntry> entry = frames.find(address)) {
      EXPECT_TRUE(entry->start <= address && address < entry->end) << seed;
      compile_rule(*entry, address);
    }
  }
}

}  // namespace
}  // namespace nfr::test
