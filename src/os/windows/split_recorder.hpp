#pragma once

// Windows cannot copy a process. So nfr runs again with the same arguments, and comes to the same place.

#include <string>
#include <vector>

#include "utilities/result.hpp"

namespace nfr::os {

// The second run has two more in front, which this takes off.
void take_split_arguments(std::vector<std::string>& words);
bool is_second_run();

// Shows what the second run prints until it answers, and returns that status.
Result<int> run_again_and_wait();
void answer_first_run(int status);

}  // namespace nfr::os
