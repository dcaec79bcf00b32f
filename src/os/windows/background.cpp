#include "runtime/host/background.hpp"

#include <fcntl.h>
#include <io.h>

#include <atomic>
#include <cstdio>

#include "windows/split_recorder.hpp"
#include "windows/system.hpp"

namespace nfr::os {
namespace {

std::atomic<bool> g_is_told_to_end = false;

// It runs in a thread of its own.
BOOL WINAPI note_console_event(DWORD event) {
  g_is_told_to_end = true;
  // After the others, Windows ends the process as soon as this returns, and in a few seconds anyway.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

void point_at_nothing(std::FILE* stream) {
  std::fflush(stream);
  const int nothing = _open("NUL", _O_WRONLY | _O_BINARY | _O_NOINHERIT);
  if (nothing < 0) return;
  _dup2(nothing, _fileno(stream));
  _close(nothing);
}

}  // namespace

ProcessId own_process_id() { return GetCurrentProcessId(); }

// A result may be a binary file, and is to have the same bytes on every system.
void reserve_standard_streams() {
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
}

// Only an agent starts a recorder that needs this.
void leave_program() {}

void answer_starter(int status, const std::string&) { answer_first_run(status); }

Result<std::optional<int>> split_off_recorder() {
  if (is_second_run()) return std::nullopt;
  const Result<int> status = run_again_and_wait();
  if (!status) return status.error();
  return *status;
}

bool continue_in_background() { return false; }

void give_up_standard_output() { point_at_nothing(stdout); }
void give_up_standard_error() { point_at_nothing(stderr); }

void prepare_to_attach() { SetConsoleCtrlHandler(note_console_event, TRUE); }

// A console has no such key.
void refuse_job_control_stops() {}

bool termination_requested() { return g_is_told_to_end; }

}  // namespace nfr::os
