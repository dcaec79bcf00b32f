// nfr_init.

#include <cstring>
#include <initializer_list>

#include "agent/public_api.hpp"
#include "runtime/agent/agent_port.hpp"

namespace {

constexpr int kMaxFlags = 64;

bool is_recorder_flag(const char* word) {
  for (const char* flag : {"-XX:StartFlightRecording", "-XX:FlightRecorderOptions"}) {
    const size_t length = std::strlen(flag);
    if (std::strncmp(word, flag, length) == 0 && std::strchr(":=", word[length]) != nullptr) return true;
  }
  return false;
}

}  // namespace

NFR_API int nfr_init(int* argc, char** argv) {
  if (argc == nullptr || argv == nullptr || *argc < 1) return 0;
  const char* flags[kMaxFlags] = {};
  int flag_count = 0;
  int kept = 1;
  bool options_ended = false;
  for (int i = 1; i < *argc; i++) {
    options_ended = options_ended || std::strcmp(argv[i], "--") == 0;
    if (!options_ended && flag_count < kMaxFlags && is_recorder_flag(argv[i])) {
      flags[flag_count++] = argv[i];
    } else {
      argv[kept++] = argv[i];
    }
  }
  if (flag_count == 0) return 0;
  argv[kept] = nullptr;
  *argc = kept;
  nfr::agent_port::start_recordings({flags, static_cast<size_t>(flag_count)});
  return 0;
}
