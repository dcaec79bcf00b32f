#pragma once

#include "jfr/sources/sample_source.hpp"

namespace nfr::cli {

// What a recorder needs to attach to a running process.
struct Attachment {
  jfr::ProgramStart program;
  jfr::ChosenSource source;
};

// `interval` is the first that will be set. The error is a whole message.
Result<Attachment> prepare_attachment(ProcessId process, const std::string& source, Nanos interval);

// For a word on the command line.
Result<ProcessId> parse_process_id(const std::string& word);

}  // namespace nfr::cli
