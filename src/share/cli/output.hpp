#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "report/text_sink.hpp"

namespace nfr::cli {

// Where a command's result goes. A regular file is written beside its path and renamed by finish(), so that
// a failure leaves an earlier file as it was.
class Output {
 public:
  // "" and "-" are standard output.
  explicit Output(std::string path = "") : path_(path == "-" ? "" : std::move(path)) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // False once nothing more can be written; finish() then gives the cause.
  bool write(std::string_view text);
  report::TextSink sink() {
    return [this](std::string_view text) { return write(text); };
  }
  bool takes_more() const { return error_ == 0; }
  bool is_terminal() const;
  uint64_t size() const { return size_; }
  // Ends the writing, so that many can wait to be finished.
  void close();
  // Reports any failure, and returns the exit status. A reader that has closed its pipe is no failure.
  int finish();
  // For a file that did not exist: gives it another name in the same directory.
  int finish_as(const std::string& path);

 private:
  bool open();
  bool open_temporary();
  bool check(bool succeeded);

  std::string path_;
  std::string temporary_path_;
  std::string final_path_;
  std::FILE* stream_ = nullptr;
  // The errno of the first failure.
  int error_ = 0;
  uint64_t size_ = 0;
  bool is_closed_ = false;
};

// Whether a regular file has that name.
bool is_taken(const std::string& path);

// Writes all of a result to standard output, and returns the exit status.
int print_result(std::string_view text);

}  // namespace nfr::cli
