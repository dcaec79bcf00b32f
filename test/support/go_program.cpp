#include "support/go_program.hpp"

#include <bit>
#include <string>

#include "symbols/elf_file.hpp"

namespace nfr::test::go {
namespace {

template <typename... Values>
void put(std::string& out, const Values&... values) {
  (out.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

// Appends runs of a value and a length, all small, and returns where they start.
uint32_t put_runs(std::string& out, std::initializer_list<std::pair<int, Address>> runs) {
  const auto start = static_cast<uint32_t>(out.size());
  int last = -1;
  for (const auto& [value, length] : runs) {
    const int change = value - last;
    put(out, static_cast<uint8_t>(change < 0 ? -2 * change - 1 : 2 * change), static_cast<uint8_t>(length));
    last = value;
  }
  out.push_back(0);
  return start;
}

std::string table(Version version) {
  constexpr std::string_view kNames[] = {"main.leaf",           "main.coldPath", "runtime.goexit",
                                         "runtime.systemstack", "runtime.mcall", "runtime.asyncPreempt"};
  constexpr uint8_t kFlags[] = {0, 0, 1, 2, 2, 0};
  std::string values(1, 0);
  const uint32_t frameless = put_runs(values, {{0, kFunctionSize}});
  const uint32_t framed = put_runs(values, {{0, kPrologueSize}, {kFrameSize, kFunctionSize - kPrologueSize}});
  const uint32_t lines = put_runs(values, {{10, kPrologueSize}, {8, kFunctionSize - kPrologueSize}});
  const uint32_t inlining = put_runs(values, {{-1, kFunctionSize - kInlinedSize}, {0, kInlinedSize}});

  std::string names;
  std::string pairs;
  std::string records;
  for (uint32_t index = 0; index < kFunctionCount; index++) {
    const auto start = static_cast<uint32_t>(index * kFunctionSize);
    put(pairs, start, static_cast<uint32_t>((kFunctionCount + 1) * 8 + records.size()));
    put(records, start, static_cast<uint32_t>(names.size()), 0, 0, index == kLeaf ? frameless : framed, 0,
        lines, 3, 0);
    if (version != Version::kV118) put(records, 0);
    put(records, uint8_t{0}, kFlags[index], uint16_t{0}, 0, 0, inlining);
    names.append(kNames[index]).push_back(0);
  }
  put(pairs, static_cast<uint32_t>(kFunctionCount * kFunctionSize), 0);

  const Address names_at = 8 + 8 * sizeof(Address);
  const Address values_at = names_at + names.size();
  std::string header;
  put(header, version == Version::kV118 ? 0xfffffff0 : 0xfffffff1, uint16_t{0}, uint8_t{1},
      uint8_t{sizeof(Address)}, Address{kFunctionCount}, Address{0}, version == Version::kV126 ? 0 : kText,
      names_at, values_at, values_at, values_at, values_at + values.size());
  return header + names + values + pairs + records;
}

}  // namespace

std::vector<uint8_t> program(Version version) {
  std::string file(sizeof(elf::Header) + sizeof(elf::Segment), 0);
  std::string sections(sizeof(elf::Section), 0);
  const auto add_section = [&](uint32_t name, std::string_view content) {
    put(sections, elf::Section{name, 1, 0, file.size(), file.size(), content.size(), 0, 0, 0, 0});
    file += content;
  };
  constexpr char kSectionNames[] = "\0.gopclntab\0.go.module";
  add_section(0, {kSectionNames, sizeof kSectionNames});
  add_section(1, table(version));
  std::string module_data(22 * sizeof(Address), 0);
  put(module_data, kText);
  if (version == Version::kV126) add_section(12, module_data);

  elf::Header header{};
  std::memcpy(header.identity, "\177ELF", 4);
  header.identity[4] = elf::kIs64Bit ? 2 : 1;
  header.identity[5] = std::endian::native == std::endian::little ? 1 : 2;
  header.segments_offset = sizeof header;
  header.segment_size = sizeof(elf::Segment);
  header.segment_count = 1;
  header.sections_offset = file.size();
  header.section_size = sizeof(elf::Section);
  header.section_count = sections.size() / sizeof(elf::Section);
  header.names_section = 1;
  file += sections;

  // The code itself is never read, so the file leaves it out.
  elf::Segment segment{};
  segment.type = elf::kLoad;
  segment.flags = elf::kExecutableSegment;
  segment.file_size = file.size();
  segment.memory_size = start_of(kFunctionCount);
  std::string head;
  put(head, header, segment);
  file.replace(0, head.size(), head);
  return {file.begin(), file.end()};
}

}  // namespace nfr::test::go
