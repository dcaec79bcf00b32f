#include "symbols/pe_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "symbols/long_name.hpp"
#include "symbols/pe_symbols.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

// Beside the module, in the user's folders, and where the linker wrote it.
std::vector<std::string> places_of_database(const Module& module, std::string_view linked_path,
                                            const DebugPlaces& places) {
  std::string linked(linked_path);
  std::ranges::replace(linked, '\\', '/');
  const std::string name(base_name(linked));
  std::vector<std::string> paths{module.path().substr(0, module.path().rfind('/') + 1) + name};
  for (const std::string& directory : places.directories)
    paths.push_back(fmt::format("{}/{}", directory, name));
  // A path without a drive may name another machine, which would be sent the user's credentials.
  if (linked.size() > 2 && linked.substr(1, 2) == ":/" && linked != paths.front()) paths.push_back(linked);
  return paths;
}

// A file that is still being written or copied would crash some releases of the library that reads it.
bool is_whole_database(ByteSpan bytes) {
  constexpr size_t kSignatureSize = 32;
  ByteReader in(slice_from(bytes, kSignatureSize));
  const auto [block_size, free_list, block_count] = in.native<std::array<uint32_t, 3>>();
  return in.ok() && as_text(bytes).starts_with("Microsoft C/C++ MSF 7.00") &&
         uint64_t{block_size} * block_count <= bytes.size();
}

class PeNames final : public ModuleNames {
 public:
  PeNames(const Module& module, const DebugPlaces& places) : module_(module), symbols_(*module.pe()) {
    const std::optional<PeDatabaseLink> link = module.pe()->database_link();
    if (!link) return;
    std::string problem;
    for (const std::string& path : places_of_database(module, link->path, places)) {
      const auto file = os::map_file(path);
      if (!file) continue;
      // The library may come across it whichever file it is asked for.
      if (!is_whole_database((*file)->bytes())) {
        problem = path + " is not used: it is cut short, or is no PDB file";
        break;
      }
      const Status opened = open_database(path, (*file)->bytes().size(), link->identity, places);
      if (opened || opened.error().not_implemented) return;
      problem = path + " is not used: " + opened.error().message;
    }
    if (!problem.empty()) places.report(problem);
  }

  std::vector<SourceFrame> describe(Address address) override {
    const auto [start, symbol] = symbols_.find(address);
    if (std::vector<SourceFrame> frames = describe_by_database(address, start); !frames.empty())
      return frames;
    return {symbol.empty() ? frame_by_offset(module_, start) : SourceFrame{demangle(symbol)}};
  }

  bool has_lines() const override { return database_ != nullptr; }

 private:
  // It is no failure if there is no room for it, which the budget reports itself.
  Status open_database(const std::string& path, uint64_t size, const os::DatabaseIdentity& identity,
                       const DebugPlaces& places) {
    auto share = std::make_unique<DebugShare>(places.budget);
    if (!share->take(size)) return {};
    auto database = os::open_program_database(module_.path(), path, identity);
    if (!database) return database.error();
    database_ = std::move(*database);
    share_ = std::move(share);
    return {};
  }

  // A symbol without a size counts only for the function that starts there.
  std::vector<SourceFrame> describe_by_database(Address address, Address start) {
    if (database_ == nullptr) return {};
    os::ProgramDatabase::Place place = database_->describe(address);
    if (place.start != start && address - place.start >= place.size) return {};
    std::vector<SourceFrame> frames;
    for (os::ProgramDatabase::Frame& frame : place.frames) {
      const bool is_cpp = frame.function.find("::") != std::string::npos;
      frames.push_back({{shorten_name(frame.function, frame.function), {}, is_cpp},
                        frame.line,
                        &frame != &place.frames.back(),
                        std::move(frame.file)});
    }
    return frames;
  }

  const Module& module_;
  PeSymbols symbols_;
  std::unique_ptr<DebugShare> share_;
  std::unique_ptr<os::ProgramDatabase> database_;
};

}  // namespace

std::unique_ptr<ModuleNames> read_pe_names(const Module& module, const DebugPlaces& places) {
  return std::make_unique<PeNames>(module, places);
}

}  // namespace nfr
