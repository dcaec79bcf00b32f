#pragma once

#include "watch/verdict.hpp"

namespace nfr::watch {

// A row for each process, or each thread, the busiest first. `most_rows` is 0 for all.
std::string top_table(const Observation& seen, bool by_thread, size_t most_rows);
std::string top_json(const Observation& seen, bool with_threads, const Verdict& verdict);

}  // namespace nfr::watch
