#include <dlfcn.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "support/loaded_image.hpp"
#include "support/modules.hpp"
#include "symbols/symbol_table.hpp"

namespace nfr::test {
namespace {

class MemoryImage : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(dladdr(dlsym(RTLD_NEXT, "getppid"), &libc_), 0);
    file_ = open_module(libc_.dli_fname);
  }

  void expect_like_the_file(const std::vector<uint8_t>& image) const {
    const Module rebuilt(0, "libc", copy_as_file(image));
    EXPECT_TRUE(std::ranges::equal(rebuilt.elf().build_id(), file_->elf().build_id()));
    const SymbolTable names({&rebuilt.elf()});
    size_t functions = 0;
    for (ByteReader in(file_->elf().content(*file_->elf().section(".dynsym"))); !in.at_end();) {
      const auto symbol = in.native<elf::Symbol>();
      const std::optional<FrameEntry> entry = file_->frame_table().find(symbol.value);
      if (!entry || symbol.size == 0 || (symbol.info & 15) != elf::kFunction) continue;
      functions++;
      const std::optional<FrameEntry> copy = rebuilt.frame_table().find(symbol.value);
      ASSERT_TRUE(copy && std::ranges::equal(copy->instructions, entry->instructions));
      ASSERT_NE(names.find(symbol.value, std::nullopt), "");
    }
    EXPECT_GT(functions, 1000U);
    EXPECT_EQ(rebuilt.elf().sections().at(2).size, file_->elf().section(".dynsym")->size);
    const Address known =
        reinterpret_cast<Address>(libc_.dli_saddr) - reinterpret_cast<Address>(libc_.dli_fbase);
    EXPECT_EQ(ModuleNames::read(rebuilt)->describe(known).back().function.qualified, "getppid");
  }

  Dl_info libc_{};
  std::shared_ptr<const Module> file_;
};

TEST_F(MemoryImage, TheLoadedLibraryIsLikeItsFile) {
  const auto base = reinterpret_cast<Address>(libc_.dli_fbase);
  const elf::Segment& dynamic = *file_->elf().segment(elf::kDynamic);
  expect_like_the_file(image_from_memory(base, [&](Address address, std::span<uint8_t> buffer) {
    for (const elf::Segment& segment : file_->elf().segments()) {
      const bool touches = address < base + segment.address + segment.memory_size &&
                           address + buffer.size() > base + segment.address;
      if (segment.type != elf::kLoad || (segment.flags & elf::kWritableSegment) == 0 || !touches) continue;
      EXPECT_EQ(address, base + dynamic.address);
      EXPECT_LE(buffer.size(), dynamic.file_size);
    }
    std::memcpy(buffer.data(), reinterpret_cast<const void*>(address), buffer.size());
    return buffer.size();
  }));
}

TEST_F(MemoryImage, EitherHashTableServesWithoutRelocation) {
  const elf::Segment& dynamic = *file_->elf().segment(elf::kDynamic);
  for (const auto& [kept, hidden] : {std::pair(".hash", elf::kGnuHashTag), {".gnu.hash", elf::kHashTag}}) {
    if (file_->elf().section(kept) == nullptr) continue;
    LoadedImage loaded(file_->elf());
    for (auto* entry = reinterpret_cast<elf::Dynamic*>(&loaded.memory[dynamic.address]); entry->tag != 0;
         entry++) {
      if (entry->tag == hidden) entry->tag = 0x6000'0000;
    }
    expect_like_the_file(loaded.rebuild());
  }
}

TEST_F(MemoryImage, ALargeSegmentOfCodeAloneIsNotRead) {
  LoadedImage loaded(file_->elf());
  // The last entry becomes a segment that lies beyond what can be read.
  const elf::Header& header = file_->elf().header();
  auto& last =
      reinterpret_cast<elf::Segment*>(&loaded.memory[header.segments_offset])[header.segment_count - 1];
  last.type = elf::kLoad;
  last.flags = elf::kExecutableSegment;
  last.offset = last.address = loaded.memory.size();
  last.file_size = last.memory_size = 33 << 20;
  expect_like_the_file(loaded.rebuild());
  last.file_size = last.memory_size = 31 << 20;
  EXPECT_THAT(loaded.rebuild(), testing::IsEmpty());
}

TEST_F(MemoryImage, IsEmptyWithoutAHeader) {
  LoadedImage loaded(file_->elf());
  loaded.memory[0] = 0;
  EXPECT_THAT(loaded.rebuild(), testing::IsEmpty());
}

}  // namespace
}  // namespace nfr::test
