#pragma once

#include <memory>
#include <string>
#include <vector>

#include "utilities/bytes.hpp"

namespace nfr {

// Finds the files of a build where no path leads to them. It may take long, and the caller checks what it
// gets.
class DebugLocator {
 public:
  enum class Part { kDebugData, kCode };

  virtual ~DebugLocator() = default;

  // Paths, the best first.
  virtual std::vector<std::string> locate(ByteSpan build_id, Part part) = 0;
  // Of any build.
  virtual std::vector<std::string> files_named(std::string_view /*name*/) { return {}; }
};

// For a folder with any layout. It is listed once, when it is first asked.
std::shared_ptr<DebugLocator> make_folder_locator(std::string folder);

}  // namespace nfr
