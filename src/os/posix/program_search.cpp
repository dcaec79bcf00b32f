// What can be known of a program before it runs.

#include "runtime/process/program_search.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "runtime/file.hpp"
#include "runtime/process/launcher.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

Status check_executable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return last_system_error();
  if (S_ISDIR(status.st_mode)) return Error{"it is a directory"};
  if (access(path.c_str(), X_OK) != 0) return Error{"it is not executable (permission denied)"};
  return {};
}

}  // namespace

Result<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const Status executable = check_executable(name); !executable) return executable.error();
    return name;
  }
  const char* variable = std::getenv("PATH");
  const std::string directories = variable != nullptr ? variable : "/bin:/usr/bin";
  for (size_t start = 0; start <= directories.size() && !name.empty();) {
    const size_t end = std::min(directories.find(':', start), directories.size());
    std::string path = (end > start ? directories.substr(start, end - start) : ".") + "/" + name;
    if (check_executable(path)) return path;
    start = end + 1;
  }
  if (check_executable("./" + name)) {
    return Error{
        fmt::format("not found in PATH. To run the file in this directory, write ./{}", printable(name))};
  }
  return Error{"not found in PATH"};
}

std::string privileges_bar_agent(const std::string& path) {
  struct stat status {};
  struct statvfs volume {};
  if (stat(path.c_str(), &status) != 0) return {};
  if (statvfs(path.c_str(), &volume) == 0 && (volume.f_flag & ST_NOSUID) != 0) return {};
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) return "it is setuid";
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) return "it is setgid";
  return {};
}

}  // namespace nfr::os
