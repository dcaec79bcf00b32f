#pragma once

#include <string>
#include <vector>

#include "analysis/collapsed_input.hpp"
#include "cli/output.hpp"

namespace nfr::cli {

// The exit status when part of the recording could not be read.
inline constexpr int kDamagedInput = 3;

inline constexpr const char* kInputHelp =
    "Recordings, gzipped or not, or repositories; - reads standard input";

// Gives the chunks of `paths` to `visit`, then calls `finish` if there were any. Reports what could not be
// read, and returns the exit status, which a failure of `finish` decides.
// `streamed` is where `visit` itself writes: reading ends when that takes no more.
int process_recordings(const std::vector<std::string>& paths, const consumer::ChunkVisitor& visit,
                       const std::function<int()>& finish, const Output* streamed = nullptr);

// How collapsed stacks are to be read, and what they turn out to be.
struct TextInput {
  analysis::CollapsedCount wanted = analysis::CollapsedCount::kLast;
  bool has_two_counts = false;
};

// The same for a page, which is read apart from the messages, so `profile` is finished and told of damage.
// Unless `text` is null, the input may be collapsed stacks, which go to `profile`.
int process_for_page(const std::vector<std::string>& paths, analysis::CallProfile& profile, TextInput* text,
                     const consumer::ChunkVisitor& visit, const std::function<int()>& finish);

// For a result that is not read on the terminal: says there if the profile is empty, or lacks much.
void note_gaps(const analysis::Profile& profile);

// Fails if writing `output` would replace one of the recordings.
Status check_output(const std::string& output, const std::vector<std::string>& paths);

// Gives `visit` the chunks quietly, and counts them. Fails for what cannot be read twice.
Result<uint64_t> read_ahead(const std::vector<std::string>& paths, const consumer::ChunkVisitor& visit);

// When the last chunk ends. Fails for what cannot be read twice.
Result<Nanos> end_of_recordings(const std::vector<std::string>& paths);

}  // namespace nfr::cli
