#pragma once

#include <memory>
#include <string>

#include "utilities/bytes.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// A regular file's content. If the file shrinks meanwhile, the missing part reads as zeros.
class MappedFile {
 public:
  virtual ~MappedFile() = default;
  virtual ByteSpan bytes() const = 0;
  // Gives back the memory that reading has brought in. The bytes stay readable.
  virtual void release_memory() const {}
};

// Refuses anything but a regular file, without opening it: a path may come from a recorded program.
Result<std::unique_ptr<MappedFile>> map_file(const std::string& path);

// Equal for two paths only while they lead to the same, unchanged file.
Result<std::string> file_identity(const std::string& path);
// Tells a file from the others of its file system, and stays the same when it is renamed or deleted.
Result<uint64_t> file_number(const std::string& path);

}  // namespace nfr::os
