#include "support/scratch_directory.hpp"

#include <filesystem>
#include <fstream>
#include <random>

namespace nfr::test {

namespace fs = std::filesystem;

ScratchDirectory::ScratchDirectory() {
  do {
    path_ = (fs::temp_directory_path() / ("nfr-test-" + std::to_string(std::random_device()()))).string();
  } while (!fs::create_directory(path_));
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchDirectory::write(const std::string& name, std::string_view content) const {
  const fs::path file = fs::path(path_) / name;
  fs::create_directories(file.parent_path());
  // Some file systems flush to disk when a file is overwritten.
  fs::remove(file);
  std::ofstream(file, std::ios::binary) << content;
  return file.string();
}

}  // namespace nfr::test
