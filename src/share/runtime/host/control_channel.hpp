#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/host/wait.hpp"
#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

struct ControlReply {
  enum class Outcome { done, failed, wrong_usage, unknown_command };

  Outcome outcome = Outcome::done;
  std::string text;
};

}  // namespace nfr::os
