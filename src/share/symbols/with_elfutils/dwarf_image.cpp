#include "symbols/with_elfutils/dwarf_image.hpp"

#include "symbols/with_elfutils/debug_search.hpp"
#include "utilities/text.hpp"

namespace nfr {

Result<std::unique_ptr<DwarfImage>> DwarfImage::open(const ElfFile& file, const FileOrigin& origin,
                                                     const DebugPlaces& places, DebugShare& share) {
  // libdw would look for such a file's entries in the wrong one, and give wrong names.
  if (file.section(".debug_sup") != nullptr)
    return Error{"it needs a supplementary file in the form of DWARF 5. Run dwz without --dwarf-5"};
  auto image = std::make_unique<DwarfImage>();
  Status status = image->read(file, share);
  if (const elf::Section* link = file.section(".gnu_debugaltlink"); status && link != nullptr)
    status = image->add_shared_part(file.content(*link), origin, places, share);
  if (!status) return status.error();
  return image;
}

Status DwarfImage::read(const ElfFile& file, DebugShare& share) {
  Result<DwarfSections> sections = DwarfSections::read(file, share);
  if (!sections) return sections.error();
  sections_ = std::move(*sections);
  if (handle_.emplace(file, sections_.all()).get() == nullptr) return Error{dwarf_errmsg(-1)};
  return {};
}

Status DwarfImage::add_shared_part(ByteSpan link, const FileOrigin& origin, const DebugPlaces& places,
                                   DebugShare& share) {
  ByteReader in(link);
  const std::string path(in.c_string());
  DebugSearch search(places, is_of_build(in.rest()));
  search.try_build_id_trees(in.rest());
  if (path.starts_with(kSystemDebugDirectory))
    search.try_in_directories(path.substr(kSystemDebugDirectory.size()));
  search.try_beside(origin, path);
  search.try_beside(origin, std::string(base_name(path)));
  search.try_locators(in.rest());
  shared_file_ = search.finish();
  if (!shared_file_) return Error{"the part that it shares with other files, " + path + ", is missing"};
  shared_ = std::make_unique<DwarfImage>();
  if (const Status read = shared_->read(ElfFile::of_any_cpu(shared_file_.bytes()), share); !read) {
    Error error = read.error();
    error.message = "it needs " + shared_file_.origin.path + ", and " + error.message;
    return error;
  }
  dwarf_setalt(get(), shared_->get());
  return {};
}

// This walk allocates nothing.
uint64_t DwarfImage::count_units() const {
  uint64_t count = shared_ != nullptr ? shared_->count_units() : 0;
  for (Dwarf_Off next = 0; dwarf_nextcu(get(), next, &next, nullptr, nullptr, nullptr, nullptr) == 0;)
    count++;
  return count;
}

}  // namespace nfr
