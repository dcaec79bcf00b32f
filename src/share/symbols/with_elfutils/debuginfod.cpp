#include "symbols/debuginfod.hpp"

#include <elfutils/debuginfod.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/host/mapped_file.hpp"
#include "runtime/host/shared_library.hpp"
#include "runtime/machine/clock.hpp"
#include "symbols/with_elfutils/debug_search.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr {
namespace {

// A server may have to unpack a large package before it sends the first byte.
constexpr Nanos kUsualPatience = 30 * kSecond;
// After one silence. Another of the servers may still answer.
constexpr Nanos kShortPatience = 2 * kSecond;
// For what the library's own limit does not end, such as a connection that is never accepted.
constexpr Nanos kLastGrace = 3 * kSecond;
constexpr int kMaxSilences = 3;

// Every version since 0.180 has those that are used here.
template <typename Function>
Function* function(const char* name) {
  return reinterpret_cast<Function*>(*os::find_library_function(DEBUGINFOD_SONAME, name));
}

class Debuginfod final : public DebugLocator {
 public:
  explicit Debuginfod(DownloadWatcher& watcher) : watcher_(watcher) {
    const char* seconds = std::getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
    if (const int given = parse_number<int>(seconds != nullptr ? seconds : "").value_or(0); given > 0)
      patience_ = given * kSecond;
    client_ = function<decltype(debuginfod_begin)>("debuginfod_begin")();
    if (client_ == nullptr) throw std::bad_alloc();
    function<decltype(debuginfod_set_progressfn)>("debuginfod_set_progressfn")(client_, is_cancelled);
    function<decltype(debuginfod_set_user_data)>("debuginfod_set_user_data")(client_, this);
  }
  ~Debuginfod() override { function<decltype(debuginfod_end)>("debuginfod_end")(client_); }

  std::vector<std::string> locate(ByteSpan build_id, Part part) override {
    if (silences_ == kMaxSilences) return {};
    const char* name = part == Part::kCode ? "debuginfod_find_executable" : "debuginfod_find_debuginfo";
    download_ = {to_hex(build_id), os::monotonic_time()};
    // The library takes these only from there, and would wait 90 s three times for each file.
    setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, std::to_string(patience_ / kSecond).c_str(), 1);
    setenv(DEBUGINFOD_RETRY_LIMIT_ENV_VAR, "0", 0);
    // In 0.192, the library reports nothing until a server has answered.
    watcher_.on_progress(download_.build_id, 0, 0);
    char* found = nullptr;
    const int result = function<decltype(debuginfod_find_debuginfo)>(name)(
        client_, build_id.data(), static_cast<int>(build_id.size()), &found);
    watcher_.on_end();
    if (result < 0) {
      explain(-result);
      return {};
    }
    os::close_descriptor(result);
    const std::string path = std::unique_ptr<char, decltype(&std::free)>(found, std::free).get();
    const auto file = os::map_file(path);
    const Status right = file ? is_of_build(build_id)(ElfFile::of_any_cpu((*file)->bytes())) : file.error();
    if (right) return {path};
    watcher_.on_problem("what debuginfod sent is refused: " + right.error().message);
    // Or the cache would give it for ever.
    std::remove(path.c_str());
    return {};
  }

 private:
  struct Download {
    std::string build_id;
    Nanos last_news = 0;
    long done = 0;
    bool is_given_up = false;
  };

  static int is_cancelled(debuginfod_client* client, long done, long total) {
    auto* current = static_cast<Debuginfod*>(
        function<decltype(debuginfod_get_user_data)>("debuginfod_get_user_data")(client));
    Download& download = current->download_;
    const Nanos now = os::monotonic_time();
    // Until the size is known, the library counts its own rounds.
    if (total <= 0) done = 0;
    if (std::exchange(download.done, done) != done) download.last_news = now;
    current->watcher_.on_progress(download.build_id, static_cast<uint64_t>(std::max(done, 0L)),
                                  static_cast<uint64_t>(std::max(total, 0L)));
    download.is_given_up = now - download.last_news > current->patience_ + kLastGrace;
    return download.is_given_up ? 1 : 0;
  }

  void explain(int error) {
    if (download_.is_given_up || error == ETIME) {
      if (silences_++ == 0)
        watcher_.on_problem("debuginfod has sent nothing for " + exact_duration(patience_) +
                            ". DEBUGINFOD_TIMEOUT allows more seconds");
      patience_ = std::min(patience_, kShortPatience);
    } else if (error != ENOENT) {
      watcher_.on_problem(std::string("debuginfod cannot be asked: ") + std::strerror(error));
    }
  }

  DownloadWatcher& watcher_;
  debuginfod_client* client_ = nullptr;
  Download download_;
  Nanos patience_ = kUsualPatience;
  int silences_ = 0;
};

}  // namespace

// Linked, it would bring thirty libraries into every recorder.
Result<std::shared_ptr<DebugLocator>> open_debuginfod(DownloadWatcher& watcher) {
  if (const Result<void*> found = os::find_library_function(DEBUGINFOD_SONAME, "debuginfod_get_user_data");
      !found)
    return Error{found.error().message + ". Debian's package is libdebuginfod1"};
  return std::make_shared<Debuginfod>(watcher);
}

}  // namespace nfr
