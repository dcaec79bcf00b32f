#pragma once

#include "jfr/service/outlets/with_push/push_queue.hpp"
#include "jfr/service/outlets/with_push/push_target.hpp"

namespace nfr::jfr {

// The slow part of a push, for another thread than the loop's: it encodes a chunk, and posts one request.
class WindowCourier {
 public:
  struct Delivery {
    // An error if the chunk cannot be read.
    Result<PushOutcome> outcome;
    bool was_last_request = true;
    // 0 for a window without samples, of which nothing is sent.
    size_t unpacked_size = 0;
    size_t size = 0;
  };

  WindowCourier(PushTarget target, std::unique_ptr<HttpClient> client)
      : target_(std::move(target)), client_(std::move(client)) {}

  // All but the body. The files are read each time, so credentials and certificates can be renewed.
  Result<HttpPost> prepare_post();

  // Nothing if `must_stop` said so first. It must then be called again with the same turn.
  std::optional<Delivery> deliver(const PushQueue::Turn& turn, const std::function<bool()>& must_stop);
  // As HttpClient::wake.
  void wake() { client_->wake(); }

 private:
  Status encode(const StoredChunk& chunk);
  std::optional<Delivery> post(size_t request, const std::function<bool()>& must_stop);

  const PushTarget target_;
  const std::unique_ptr<HttpClient> client_;
  std::vector<std::string> secrets_;
  // The start of the chunk that the requests are made of; 0 if there is none.
  Nanos encoded_ = 0;
  std::vector<report::RequestBody> requests_;
};

}  // namespace nfr::jfr
