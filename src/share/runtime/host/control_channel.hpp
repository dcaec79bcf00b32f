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
  enum class Outcome { kDone, kFailed, kWrongUsage, kUnknownCommand };

  Outcome outcome = Outcome::kDone;
  std::string text;
};

}  // namespace nfr::os
