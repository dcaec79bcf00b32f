#pragma once

// One parser for the start-up flags, NFR_OPTIONS, JFR.start and JFR.configure.

#include "jfr/dcmd/arguments.hpp"
#include "jfr/recorder/recording_control.hpp"

namespace nfr::dcmd {

// Each adds to `notes` what it accepts but ignores. Settings files are relative to `directory`.
Result<jfr::RecordingOptions> parse_start(const std::vector<Argument>& arguments,
                                          const std::string& directory, std::vector<std::string>& notes);
Result<jfr::RecorderConfiguration> parse_configuration(const std::vector<Argument>& arguments,
                                                       jfr::RecorderConfiguration base,
                                                       std::vector<std::string>& notes);

std::string start_help();
std::string configuration_help();
bool is_configuration_option(std::string_view name);

inline constexpr std::string_view kStartFlag = "-XX:StartFlightRecording";
inline constexpr std::string_view kOptionsFlag = "-XX:FlightRecorderOptions";

struct StartUp {
  jfr::RecorderConfiguration configuration;
  std::vector<jfr::RecordingOptions> recordings;
  // The one that the recordings ask for together.
  jfr::SourceKind source = jfr::SourceKind::kAutomatic;
  std::vector<std::string> notes;
  // The same as JFR.* commands, for a recorder that is running already.
  std::vector<std::string> commands;
  // Set if it was asked for, in place of all else.
  std::string help;
};

Result<StartUp> parse_flags(const std::vector<std::string>& flags, const std::string& directory);
// NFR_OPTIONS: flags between blanks. A value, or a whole flag, may be quoted.
std::vector<std::string> split_flags(std::string_view text);

// KEY=VALUE, quoted so that split_arguments gives it back.
std::string quoted(const Argument& argument);

}  // namespace nfr::dcmd
