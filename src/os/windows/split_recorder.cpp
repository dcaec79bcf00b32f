#include "windows/split_recorder.hpp"

#include <cstdio>
#include <thread>

#include "runtime/host/entry.hpp"
#include "runtime/host/helper_thread.hpp"
#include "windows/helper_process.hpp"

namespace nfr::os {
namespace {

constexpr std::string_view kSecondRunOption = "--split-off";

HANDLE g_answer_pipe = nullptr;

// Only its writing end can be inherited.
struct HelperPipe {
  HelperPipe() {
    HANDLE ends[2] = {};
    if (!CreatePipe(&ends[0], &ends[1], nullptr, 0)) return;
    reading = Handle(ends[0]);
    writing = Handle(ends[1]);
    SetHandleInformation(writing.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }

  Handle reading;
  Handle writing;
};

// A process without a console cannot write to one itself.
void relay_pipe(const Handle& pipe, DWORD stream) {
  char text[4096];
  for (DWORD size = 0; ReadFile(pipe.get(), text, sizeof text, &size, nullptr);) {
    DWORD written = 0;
    WriteFile(GetStdHandle(stream), text, size, &written, nullptr);
  }
}

}  // namespace

void take_split_arguments(std::vector<std::string>& words) {
  if (words.size() < 2 || words[0] != kSecondRunOption) return;
  g_answer_pipe = inherited_handle(words[1]);
  words.erase(words.begin(), words.begin() + 2);
}

bool is_second_run() { return g_answer_pipe != nullptr; }

Result<int> run_again_and_wait() {
  HelperPipe answer;
  HelperPipe output;
  HelperPipe messages;
  if (!answer.writing || !output.writing || !messages.writing) return windows_error();
  std::fflush(nullptr);
  std::thread relay;
  const Status started =
      start_helper_thread(relay, "nfr-relay", [&] { relay_pipe(messages.reading, STD_ERROR_HANDLE); });
  if (!started) return started.error();
  const Result<Handle> second =
      start_helper_process(kSecondRunOption, {answer.writing.get()}, own_arguments(0, nullptr),
                           {output.writing.get(), messages.writing.get()});
  for (HelperPipe* pipe : {&answer, &output, &messages}) pipe->writing = Handle();
  relay_pipe(output.reading, STD_OUTPUT_HANDLE);
  relay.join();
  if (!second) return second.error();
  int status = 0;
  if (DWORD size = 0; ReadFile(answer.reading.get(), &status, sizeof status, &size, nullptr)) return status;
  // It has ended before it came that far, as when another recorder has been quicker.
  DWORD code = 0;
  WaitForSingleObject(second->get(), INFINITE);
  if (!GetExitCodeProcess(second->get(), &code) || code > UINT8_MAX) return Error{"it has died"};
  return static_cast<int>(code);
}

void answer_first_run(int status) {
  const Handle pipe(std::exchange(g_answer_pipe, nullptr));
  DWORD written = 0;
  if (pipe) WriteFile(pipe.get(), &status, sizeof status, &written, nullptr);
}

}  // namespace nfr::os
