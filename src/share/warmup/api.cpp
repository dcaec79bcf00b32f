// The functions of nfr_warmup.h. No exception leaves them: a service without a warm-up still works.

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "include/nfr_warmup.h"
#include "utilities/text.hpp"
#include "warmup/warmup.hpp"

#define NFR_WARMUP_API extern "C" [[gnu::visibility("default")]]

// NOLINTNEXTLINE(readability-identifier-naming): its name in C.
struct nfr_warmup : nfr::warmup::Warmup {
  using Warmup::Warmup;
};

NFR_WARMUP_API nfr_warmup* nfr_warmup_open(const nfr_warmup_options* options) try {
  const char* setting = std::getenv("NFR_WARMUP");
  const std::string word = nfr::lowercase(setting != nullptr ? setting : "");
  if (word == "off" || word == "0" || word == "false" || options == nullptr || options->path == nullptr)
    return nullptr;
  const auto or_else = [](auto value, decltype(value) usual) { return value > 0 ? value : usual; };
  // The service may change its directory.
  return new nfr_warmup(
      {std::filesystem::absolute(options->path).string(),
       std::string(options->application != nullptr ? options->application : "").substr(0, 200),
       options->capture != 0, std::min<size_t>(or_else(options->per_kind, 100), 1'000'000),
       or_else(options->largest, 64 << 10),
       std::min(or_else(options->save_period, 5 * nfr::kSecond), nfr::kDay)});
} catch (const std::exception&) {
  return nullptr;
}

NFR_WARMUP_API void nfr_warmup_replay(nfr_warmup* warmup, nfr_warmup_handler handler, void* argument,
                                      unsigned threads, int64_t budget) {
  const auto handle = [=](const nfr::warmup::Request& request) {
    handler(request.kind.c_str(), request.bytes.data(), request.bytes.size(), argument);
  };
  if (warmup != nullptr) warmup->replay(handler != nullptr ? handle : nfr_warmup::Handler(), threads, budget);
}

NFR_WARMUP_API int nfr_warmup_ready(nfr_warmup* warmup) {
  return warmup == nullptr || warmup->is_ready() ? 1 : 0;
}

NFR_WARMUP_API void nfr_warmup_wait(nfr_warmup* warmup) {
  if (warmup != nullptr) warmup->wait();
}

NFR_WARMUP_API int nfr_warmup_is_replaying() { return nfr_warmup::is_replaying() ? 1 : 0; }

NFR_WARMUP_API void nfr_warmup_capture(nfr_warmup* warmup, const char* kind, const void* bytes,
                                       size_t size) try {
  if (warmup != nullptr && (bytes != nullptr || size == 0))
    warmup->capture(kind != nullptr ? kind : "", {static_cast<const char*>(bytes), size});
} catch (const std::bad_alloc&) {
  // It is only not kept.
}

NFR_WARMUP_API char* nfr_warmup_describe(nfr_warmup* warmup, char* buffer, size_t size) try {
  std::snprintf(buffer, size, "%s", warmup != nullptr ? warmup->describe().c_str() : "warm-up is off");
  return buffer;
} catch (const std::bad_alloc&) {
  std::snprintf(buffer, size, "there is no memory");
  return buffer;
}

NFR_WARMUP_API void nfr_warmup_close(nfr_warmup* warmup) { delete warmup; }
