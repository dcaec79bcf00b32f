#include "cli/output.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "cli/command.hpp"
#include "runtime/file.hpp"
#include "runtime/host/file_stream.hpp"

namespace nfr::cli {

namespace fs = std::filesystem;

Output::~Output() {
  if (stream_ != nullptr && stream_ != stdout) std::fclose(stream_);
  if (!temporary_path_.empty()) std::remove(temporary_path_.c_str());
}

bool Output::check(bool succeeded) {
  if (!succeeded && error_ == 0) error_ = errno != 0 ? errno : EIO;
  return error_ == 0;
}

bool Output::open() {
  if (path_.empty()) {
    stream_ = stdout;
    return true;
  }
  std::error_code error;
  const fs::file_status earlier = fs::status(path_, error);
  if (!fs::exists(earlier)) {
    final_path_ = path_;
    return open_temporary();
  }
  // The file behind a symbolic link is replaced, not the link.
  if (fs::is_regular_file(earlier)) final_path_ = fs::canonical(path_, error).string();
  if (final_path_.empty()) {
    // A device or a pipe cannot be replaced.
    stream_ = os::open_stream(path_.c_str(), "wb");
    return stream_ != nullptr;
  }
  if (!open_temporary()) return false;
  fs::permissions(temporary_path_, earlier.permissions(), error);
  return true;
}

bool Output::open_temporary() {
  constexpr int kAttempts = 1000;
  const size_t mark = std::hash<std::string>()(final_path_) % 1'000'000;
  for (int attempt = 0; attempt < kAttempts; attempt++) {
    const fs::path path =
        fs::path(final_path_).replace_filename(fmt::format(".nfr-{}-{}.part", mark, attempt));
    stream_ = os::open_stream(path.string().c_str(), "w+bx");
    if (stream_ != nullptr) temporary_path_ = path.string();
    if (stream_ != nullptr || errno != EEXIST) break;
  }
  return stream_ != nullptr;
}

bool Output::write(std::string_view text) {
  if (error_ != 0 || !check(stream_ != nullptr || open())) return false;
  size_ += text.size();
  return check(std::fwrite(text.data(), 1, text.size(), stream_) == text.size());
}

bool Output::is_terminal() const { return path_.empty() && os::is_terminal(stdout); }

void Output::close() {
  if (std::exchange(is_closed_, true)) return;
  if (write("") && check(std::fflush(stream_) == 0) && stream_ != stdout) {
    check(std::fclose(std::exchange(stream_, nullptr)) == 0);
  }
}

int Output::finish_as(const std::string& path) {
  path_ = final_path_ = path;
  return finish();
}

int Output::finish() {
  close();
  if (error_ == 0 && !temporary_path_.empty()) {
    std::error_code error;
    fs::rename(temporary_path_, final_path_, error);
    error_ = error.default_error_condition().value();
    if (!error) temporary_path_.clear();
  }
  if (error_ == 0 || error_ == EPIPE) return kDone;
  return fail(fmt::format("cannot write {}: {}.", path_.empty() ? "to standard output" : path_,
                          std::strerror(error_)));
}

bool is_taken(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

int print_result(std::string_view text) {
  Output output;
  output.write(text);
  return output.finish();
}

}  // namespace nfr::cli
