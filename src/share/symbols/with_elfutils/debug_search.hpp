#pragma once

#include "symbols/debug_file.hpp"

namespace nfr {

// Tries the places where a debug file may be, and keeps the first file that passes the check.
class DebugSearch {
 public:
  // An error says what the file is instead, as in "it is build 0a1b".
  using Check = std::function<Status(const ElfFile& file)>;

  // A file that `is_useless` holds for is passed over without a word.
  DebugSearch(const DebugPlaces& places, Check check,
              std::function<bool(const ElfFile&)> is_useless = nullptr)
      : places_(places), check_(std::move(check)), is_useless_(std::move(is_useless)) {}

  // As the recorded process sees it.
  void try_path(const std::string& path);
  // `path` may be relative to the directory of that file.
  void try_beside(const FileOrigin& file, const std::string& path);
  void try_in_directories(const std::string& path);
  void try_build_id_trees(ByteSpan build_id);
  void try_locators(ByteSpan build_id);
  // Anywhere in the user's folders.
  void try_name(std::string_view name);

  // Without a file, it reports those that it has refused.
  DebugFile finish();

 private:
  bool try_location(const std::string& location, const FileOrigin& origin);
  void try_own_path(const std::string& path) { try_location(path, {path, false}); }

  const DebugPlaces& places_;
  Check check_;
  std::function<bool(const ElfFile&)> is_useless_;
  DebugFile found_;
  std::vector<std::string> refusals_;
};

DebugSearch::Check is_of_build(ByteSpan build_id);

}  // namespace nfr
