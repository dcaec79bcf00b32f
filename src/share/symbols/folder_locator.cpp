#include <algorithm>
#include <filesystem>

#include "runtime/host/mapped_file.hpp"
#include "symbols/debug_info.hpp"
#include "symbols/debug_locator.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

class FolderLocator final : public DebugLocator {
 public:
  explicit FolderLocator(std::string folder) : folder_(std::move(folder)) {}

  std::vector<std::string> locate(ByteSpan build_id, Part part) override {
    const std::string id = to_hex(build_id);
    std::vector<std::string> paths;
    for (const Entry& entry : entries()) {
      if (entry.build_id != id ||
          !(part == Part::kCode ? entry.has_code : entry.has_dwarf || entry.has_symbols))
        continue;
      paths.insert(entry.has_dwarf ? paths.begin() : paths.end(), entry.path);
    }
    return paths;
  }

  std::vector<std::string> files_named(std::string_view name) override {
    std::vector<std::string> paths;
    for (const Entry& entry : entries()) {
      if (base_name(entry.path) == name) paths.push_back(entry.path);
    }
    return paths;
  }

 private:
  struct Entry {
    std::string path;
    std::string build_id;
    bool has_code;
    bool has_symbols;
    bool has_dwarf;
  };

  const std::vector<Entry>& entries() {
    if (std::exchange(is_listed_, true)) return entries_;
    namespace fs = std::filesystem;
    // The user may have named the very file.
    add(folder_);
    std::error_code error;
    for (fs::recursive_directory_iterator item(folder_, fs::directory_options::skip_permission_denied, error);
         !error && item != fs::end(item); item.increment(error)) {
      if (item->path().extension() != ".o") add(item->path().string());
    }
    return entries_;
  }

  void add(std::string path) {
    const auto mapping = os::map_file(path);
    if (!mapping || !ElfFile::has_magic((*mapping)->bytes())) return;
    const ElfFile file = ElfFile::of_any_cpu((*mapping)->bytes());
    entries_.push_back({std::move(path), to_hex(file.build_id()), has_code(file),
                        file.section(".symtab") != nullptr, has_dwarf(file)});
  }

  const std::string folder_;
  bool is_listed_ = false;
  std::vector<Entry> entries_;
};

}  // namespace

std::shared_ptr<DebugLocator> make_folder_locator(std::string folder) {
  return std::make_shared<FolderLocator>(std::move(folder));
}

}  // namespace nfr
