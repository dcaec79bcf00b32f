#include "jfr/stacks/background_namer.hpp"

#include "runtime/host/signal_blocking.hpp"
#include "runtime/shortage.hpp"
#include "utilities/log.hpp"

namespace nfr::jfr {

void BackgroundNamer::start(Batch batch, bool may_use_thread) {
  NFR_ASSERT(!is_busy());
  batch_ = std::move(batch);
  try {
    if (may_use_thread) {
      work_ = std::async(std::launch::async, [this] {
        os::block_signals();
        name(batch_);
      });
    }
  } catch (const std::system_error& error) {
    log_debug("no thread can be started for naming, so the rings wait for it: {}", error.code().message());
  }
  if (!is_busy()) work_ = std::async(std::launch::deferred, [this] { name(batch_); });
}

std::optional<BackgroundNamer::Batch> BackgroundNamer::take(Nanos patience) {
  NFR_ASSERT(is_busy());
  if (patience != kForever &&
      work_.wait_for(std::chrono::nanoseconds(patience)) == std::future_status::timeout)
    return std::nullopt;
  work_.get();
  return std::move(batch_);
}

Symbolizer& BackgroundNamer::symbolizer() {
  NFR_ASSERT(!is_busy());
  return symbolizer_;
}

void BackgroundNamer::name(Batch& batch) {
  for (Request& request : batch) {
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
