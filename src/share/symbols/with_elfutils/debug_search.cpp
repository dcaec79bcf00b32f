#include "symbols/with_elfutils/debug_search.hpp"

#include <algorithm>
#include <filesystem>

#include "utilities/text.hpp"

namespace nfr {

bool DebugSearch::try_location(const std::string& location, const FileOrigin& origin) {
  if (found_) return true;
  auto mapping = os::map_file(location);
  if (!mapping) return false;
  const ElfFile file = ElfFile::of_any_cpu((*mapping)->bytes());
  if (!file.sections().empty() && is_useless_ && is_useless_(file)) return false;
  const Status checked = file.sections().empty() ? Error{"it is cut off, or is no ELF file"} : check_(file);
  if (checked) {
    found_ = {origin, std::move(*mapping)};
  } else {
    const std::string refusal = origin.path + " is refused: " + checked.error().message;
    if (std::ranges::count(refusals_, refusal) == 0) refusals_.push_back(refusal);
  }
  return bool(checked);
}

void DebugSearch::try_path(const std::string& path) {
  if (!found_)
    places_.files->offer(path, [&](const std::string& location) { return try_location(location, {path}); });
}

// A tree of build ids holds links, and the path counts from where they lead.
void DebugSearch::try_beside(const FileOrigin& file, const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const fs::path& start : {fs::weakly_canonical(file.path, ignored), fs::path(file.path)}) {
    const std::string whole = (start.parent_path() / path).string();
    // Only the process may be led out of the directories that the user has named.
    file.is_of_process || path.starts_with('/') ? try_path(whole) : try_own_path(whole);
  }
}

// A container may have debug files of its own.
void DebugSearch::try_in_directories(const std::string& path) {
  const std::string inside = (std::filesystem::path("/") / path).lexically_normal().string();
  for (const std::string& directory : places_.directories) try_own_path(directory + inside);
  try_path(std::string(kSystemDebugDirectory) + inside);
}

void DebugSearch::try_build_id_trees(ByteSpan build_id) {
  if (const std::string id = to_hex(build_id); id.size() > 2)
    try_in_directories(".build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug");
}

void DebugSearch::try_locators(ByteSpan build_id) {
  for (const auto& locator : places_.locators) {
    if (found_ || build_id.empty()) return;
    for (const std::string& path : locator->locate(build_id, DebugLocator::Part::kDebugData))
      try_own_path(path);
  }
}

void DebugSearch::try_name(std::string_view name) {
  for (const auto& locator : places_.locators) {
    if (found_) return;
    for (const std::string& path : locator->files_named(name)) try_own_path(path);
  }
}

DebugFile DebugSearch::finish() {
  constexpr size_t kMaxReported = 3;
  if (found_) return std::move(found_);
  for (size_t at = 0; at < std::min(refusals_.size(), kMaxReported); at++) places_.report(refusals_[at]);
  return {};
}

DebugSearch::Check is_of_build(ByteSpan build_id) {
  return [wanted = to_hex(build_id)](const ElfFile& file) -> Status {
    const std::string id = to_hex(file.build_id());
    if (id == wanted) return {};
    return Error{(id.empty() ? "it has no build id" : "it is of another build, " + id) + ", and " + wanted +
                 " is needed"};
  };
}

}  // namespace nfr
