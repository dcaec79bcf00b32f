#include "symbols/recorded_build.hpp"

#include "utilities/text.hpp"

namespace nfr {
namespace {

DebugFile open_if_of_build(const std::string& path, const RecordedBuild& build) {
  auto mapping = os::map_file(path);
  if (!mapping || to_hex(ElfFile::of_any_cpu((*mapping)->bytes()).build_id()) != build.build_id) return {};
  return {{path, false}, std::move(*mapping)};
}

}  // namespace

DebugFile find_code_of_build(const RecordedBuild& build, const DebugPlaces& places) {
  DebugFile file = open_if_of_build(build.path, build);
  const std::string id = from_hex(build.build_id);
  for (const auto& locator : places.locators) {
    if (file || id.empty()) break;
    for (const std::string& path : locator->locate(as_bytes(id), DebugLocator::Part::kCode)) {
      if (!file) file = open_if_of_build(path, build);
    }
  }
  return file;
}

std::optional<BuildNames> find_names_of_build(const RecordedBuild& build, const DebugPlaces& places) {
  const std::string id = from_hex(build.build_id);
  if (id.empty()) return std::nullopt;
  DebugFile binary = open_if_of_build(build.path, build);
  const ElfFile binary_elf = ElfFile::of_any_cpu(binary.bytes());
  DebugFile debug = !binary                 ? find_debug_file(as_bytes(id), build.path, places)
                    : has_dwarf(binary_elf) ? open_if_of_build(build.path, build)
                                            : find_debug_file(binary_elf, build.path, places);
  if (!binary && has_code(ElfFile::of_any_cpu(debug.bytes())))
    binary = open_if_of_build(debug.origin.path, build);
  if (!binary && !debug) return std::nullopt;
  BuildNames found{debug ? debug.origin.path : binary.origin.path};
  found.module =
      std::make_unique<Module>(0, build.path, binary ? std::move(binary.mapping) : copy_as_file({}));
  found.names = ModuleNames::read(*found.module, std::move(debug), places);
  return found;
}

}  // namespace nfr
