#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// By this a PE file and its PDB file know each other.
struct DatabaseIdentity {
  std::array<uint8_t, 16> guid{};
  uint32_t age = 0;
};

// A PDB file, as the system's own library reads it. Addresses count from the start of the image.
class ProgramDatabase {
 public:
  struct Frame {
    // With its scopes, without its parameters.
    std::string function;
    // Empty and 0 if unknown.
    std::string file;
    int line = 0;
  };
  struct Place {
    // The inlined calls, innermost first, then the function. Empty if no symbol comes before the address.
    std::vector<Frame> frames;
    Address start = 0;
    // 0 if unknown, as for a public symbol.
    uint64_t size = 0;
  };

  virtual ~ProgramDatabase() = default;
  virtual Place describe(Address address) = 0;
};

// Fails unless the file at `path` has that identity. It asks no symbol server.
Result<std::unique_ptr<ProgramDatabase>> open_program_database(const std::string& image_path,
                                                               const std::string& path,
                                                               const DatabaseIdentity& identity);

}  // namespace nfr::os
