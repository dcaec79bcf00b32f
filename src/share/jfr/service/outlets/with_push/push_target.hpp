#pragma once

#include <functional>

#include "jfr/recorder/outlet_options.hpp"
#include "report/push/request_writer.hpp"

namespace nfr::jfr {

// Where and how a recording pushes: its options, completed from the environment and checked.
struct PushTarget {
  // Gives a variable's value, or an empty one.
  using Environment = std::function<std::string(const std::string&)>;

  static Result<PushTarget> resolve(const PushOptions& options, const Environment& environment);

  bool is_otlp() const { return options.format == PushOptions::Format::kOtlp; }

  // With the whole URL, the timeout and the choice of threads filled in.
  PushOptions options;
  report::Sender sender;
  bool compresses_body = false;
  // As NAME: VALUE.
  std::vector<std::string> headers;
  // Used unless the options name a file.
  std::string credentials;
  // What a server's answer may repeat, but no message may.
  std::vector<std::string> secrets;
};

}  // namespace nfr::jfr
