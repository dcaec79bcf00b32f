#pragma once

#include <string>
#include <string_view>

namespace nfr::jfr {

// Where a recorder speaks to whoever started it.
class Console {
 public:
  virtual ~Console() = default;

  // What the user should know, though nobody asked for it just now.
  virtual void note(const std::string& message) = 0;
  // It does not throw.
  virtual void note_out_of_memory() = 0;
  // A result that was asked for, such as a report on exit.
  virtual void print(std::string_view text) = 0;
  // Nothing more will be printed, so whoever reads it need not wait for the recorder.
  virtual void end_output() = 0;
};

}  // namespace nfr::jfr
