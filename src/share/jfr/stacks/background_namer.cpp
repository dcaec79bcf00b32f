#include "jfr/stacks/background_namer.hpp"

#include "runtime/host/signal_blocking.hpp"
#include "runtime/shortage.hpp"
#include "utilities/log.hpp"

namespace nfr::jfr {

BackgroundNamer::~BackgroundNamer() {
  if (thread_.joinable()) thread_.join();
}

void BackgroundNamer::start(Batch batch, bool may_use_thread) {
  NFR_ASSERT(!is_busy());
  batch_ = std::move(batch);
  is_busy_ = true;
  is_done_ = false;
  if (!may_use_thread) return;
  try {
    thread_ = std::thread([this] {
      os::block_signals();
      try {
        name(batch_);
      } catch (const std::bad_alloc&) {
        // take() does the rest, and so meets that itself.
        os::note_shortage(os::Shortage::kMemory);
      }
      const std::lock_guard lock(mutex_);
      is_done_ = true;
      done_.notify_one();
    });
  } catch (const std::system_error& error) {
    log_debug("no thread can be started for naming, so the rings wait for it: {}", error.code().message());
  }
}

std::optional<BackgroundNamer::Batch> BackgroundNamer::take(Nanos patience) {
  NFR_ASSERT(is_busy());
  if (thread_.joinable()) {
    if (std::unique_lock lock(mutex_);
        patience != kForever &&
        !done_.wait_for(lock, std::chrono::nanoseconds(patience), [&] { return is_done_; }))
      return std::nullopt;
    thread_.join();
  }
  is_busy_ = false;
  name(batch_);
  return std::move(batch_);
}

Symbolizer& BackgroundNamer::symbolizer() {
  NFR_ASSERT(!is_busy());
  return symbolizer_;
}

// Those that have no answer yet.
void BackgroundNamer::name(Batch& batch) {
  for (Request& request : batch) {
    if (!request.frames.empty()) continue;
    try {
      if (request.module != nullptr) {
        request.frames = symbolizer_.describe(request.module, request.files, request.offset);
      } else {
        request.frames = {{{std::string(symbolizer_.kernel_function_at(request.offset))}}};
      }
    } catch (const std::bad_alloc&) {
      os::note_shortage(os::Shortage::kMemory);
      request.frames = {request.module != nullptr ? frame_by_offset(*request.module, request.offset)
                                                  : SourceFrame()};
    }
  }
}

}  // namespace nfr::jfr
