#pragma once

#include "jfr/service/console.hpp"
#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// What a recorder needs to attach to a running process.
struct Attachment {
  ProgramStart program;
  ChosenSource source;
};

// `interval` is the first that will be set. The error is a whole message.
Result<Attachment> prepare_attachment(ProcessId process, SourceKind source, Nanos interval, Console& console);

}  // namespace nfr::jfr
