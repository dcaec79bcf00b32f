// NFR_OPTIONS, the arguments of a JFR.* command, and a point in time.

#include "jfr/dcmd/options.hpp"

#include "fuzz/fuzzer.hpp"
#include "utilities/calendar.hpp"

void nfr::test::fuzz(ByteSpan input) {
  const std::string_view text = as_text(input);
  // `settings` opens a file, and must find none.
  if (text.find('/') != std::string_view::npos) return;
  const std::string directory = "/nonexistent";
  static_cast<void>(dcmd::parse_flags(dcmd::split_flags(text), directory));
  static_cast<void>(parse_point_in_time(text, 20'000 * kDay));
  const auto arguments = dcmd::split_arguments(text, " ");
  if (!arguments) return;
  std::vector<std::string> notes;
  static_cast<void>(dcmd::parse_start(*arguments, directory, notes));
  static_cast<void>(dcmd::parse_configuration(*arguments, {}, notes));
}
