#include "utilities/debian_package.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

#include "utilities/text.hpp"

namespace nfr {
namespace {

// The linker puts the build id right behind the file's headers.
constexpr uintmax_t kHeadWithBuildId = 4096;
constexpr const char* kPackagedDirectories[] = {"/usr/", "/lib", "/bin/", "/sbin/"};

// Their lists are the longest.
bool has_no_code(std::string_view package) {
  constexpr std::string_view kKinds[] = {"-dev", "-doc", "-data", "-theme", "-src", "-cross"};
  return std::ranges::any_of(kKinds, [&](std::string_view kind) { return package.ends_with(kind); });
}

// Empty for anything but a regular file.
std::string first_bytes_of(const std::filesystem::path& path, uintmax_t most) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      error ? nullptr : std::fopen(path.string().c_str(), "rb"), std::fclose);
  std::string bytes(file != nullptr ? std::min(size, most) : 0, '\0');
  if (file != nullptr) bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
}

// A few keep their debug files in a package of the older kind.
std::string debug_package_of(const std::string& package) {
  const size_t python = package.find("python3.");
  if (python != std::string::npos) return package.substr(python, package.find('-', python) - python) + "-dbg";
  if (package.starts_with("openjdk-")) return package.substr(0, package.find('-', 8)) + "-dbg";
  return package + (package == "libc6" ? "-dbg" : "-dbgsym");
}

// Without it, apt would upgrade the package to suit the newest debug files.
std::string pinned_version(const std::string& package, const std::string& database) {
  const std::string status = '\n' + first_bytes_of(database + "/status", UINTMAX_MAX);
  const size_t entry = status.find("\nPackage: " + package + '\n');
  const auto version = entry != std::string::npos
                           ? value_of_line(std::string_view(status).substr(entry), "Version")
                           : std::nullopt;
  return version ? '=' + std::string(trim(*version)) : "";
}

struct FileList {
  std::string package;
  std::filesystem::path path;
};

// Reading them all takes as long as a short recording does. So those come first whose package begins like a
// part of the path, as with libsqlite3-0 and libsqlite3.so.0.
std::vector<FileList> lists_that_may_have(std::string_view file, const std::string& database) {
  namespace fs = std::filesystem;
  std::vector<FileList> lists;
  std::error_code error;
  for (fs::directory_iterator item(database + "/info", error); !error && item != fs::end(item);
       item.increment(error)) {
    if (item->path().extension() != ".list") continue;
    const std::string stem = item->path().stem().string();
    if (std::string package = stem.substr(0, stem.find(':')); !has_no_code(package))
      lists.push_back({std::move(package), item->path()});
  }
  std::partition(lists.begin(), lists.end(), [&](const FileList& list) {
    return file.find('/' + list.package.substr(0, list.package.find_first_of("-.0123456789"))) !=
           std::string_view::npos;
  });
  return lists;
}

}  // namespace

std::string debian_debug_package(const std::string& path, const std::string& build_id,
                                 const std::string& database) {
  namespace fs = std::filesystem;
  const std::string id = from_hex(build_id);
  std::error_code error;
  const std::string real = fs::canonical(path, error).string();
  const auto is_below = [&](const char* directory) { return real.starts_with(directory); };
  if (id.empty() || std::ranges::none_of(kPackagedDirectories, is_below)) return "";
  // A list may still have /lib for /usr/lib.
  const std::string line = real.substr(real.starts_with("/usr/") ? 4 : 0) + '\n';
  for (const auto& [package, list_path] : lists_that_may_have(real, database)) {
    const std::string list = first_bytes_of(list_path, UINTMAX_MAX);
    if (list.find('\n' + line) == std::string::npos && list.find("\n/usr" + line) == std::string::npos)
      continue;
    // Only now is it opened, since the path may come from a program with fewer rights than its recorder.
    if (first_bytes_of(real, kHeadWithBuildId).find(id) != std::string::npos)
      return debug_package_of(package) + pinned_version(package, database);
  }
  return "";
}

}  // namespace nfr
