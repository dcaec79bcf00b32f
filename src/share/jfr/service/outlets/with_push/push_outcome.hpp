#pragma once

#include <span>

#include "jfr/recorder/outlet_options.hpp"
#include "jfr/service/outlets/with_push/http_client.hpp"

namespace nfr::jfr {

// What has become of one request.
struct PushOutcome {
  enum class Kind : uint8_t {
    kAccepted,
    // In part or whole, and for good.
    kRefused,
    // The server asks for it again later.
    kDeferred,
    kUnanswered
  };

  // By the rules of the format's protocol. The reason holds none of `secrets`.
  static PushOutcome of(const HttpAnswer& answer, PushOptions::Format format,
                        std::span<const std::string> secrets);

  Kind kind = Kind::kAccepted;
  // For the user. Empty if all is well.
  std::string reason;
  Nanos retry_after = 0;
};

}  // namespace nfr::jfr
