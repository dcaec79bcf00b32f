#pragma once

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "jfr/service/console.hpp"
#include "runtime/host/background.hpp"

namespace nfr::cli {

// The standard streams.
class Terminal final : public jfr::Console {
 public:
  void note(const std::string& message) override { cli::note(message); }
  void note_out_of_memory() override { fail_for_memory(); }
  void print(std::string_view text) override { print_result(text); }
  void end_output() override { os::give_up_standard_output(); }
};

}  // namespace nfr::cli
