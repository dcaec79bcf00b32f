#pragma once

// The options of a recording that pushes or listens.

#include "jfr/dcmd/arguments.hpp"
#include "jfr/recorder/recording.hpp"

namespace nfr::dcmd {

void add_outlet_options(Syntax& syntax, jfr::RecordingOptions& options);
// Once they are parsed. Their files are relative to `directory`.
Status complete_outlet_options(jfr::RecordingOptions& options, const Syntax& syntax,
                               const std::string& directory);

// The error does not repeat the URL, which may hold a password.
Status check_push_url(std::string_view url);

}  // namespace nfr::dcmd
