// Whether the agent can be loaded into a program. With the wrong C library, the program would not even start.

#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "linux/agent/libc_variant.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/scratch_memory.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/system.hpp"
#include "runtime/agent/loader_name.hpp"

// The linker's name for this library's own ELF header.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace nfr::agent_port {
namespace {

// The kernel reads no more of a script.
constexpr size_t kMaxFirstLineLength = 256;

// With room for a sanitizer's wrappers.
constexpr size_t kInspectionStackSize = size_t{64} << 10;

int open_if_executable(int directory, const char* path) {
  return faccessat(directory, path, X_OK, 0) == 0 ? openat(directory, path, O_RDONLY | O_NONBLOCK | O_NOCTTY)
                                                  : -1;
}

// As execvp looks for it. An empty entry is the working directory.
int open_on_search_path(const char* name) {
  char path[PATH_MAX];
  const size_t name_size = std::strlen(name) + 1;
  const char* listed = std::getenv("PATH");
  for (const char* directory = listed != nullptr ? listed : "/bin:/usr/bin";; directory++) {
    const size_t length = std::strcspn(directory, ":");
    if (length + 1 + name_size <= sizeof path) {
      std::memcpy(path, directory, length);
      path[length] = '/';
      std::memcpy(path + length + 1, name, name_size);
      if (const int file = open_if_executable(AT_FDCWD, path + (length == 0 ? 1 : 0)); file >= 0) return file;
    }
    directory += length;
    if (*directory == '\0') return -1;
  }
}

int open_program(const Program& program) {
  if (program.path[0] == '\0') return program.directory;
  return program.search_path && std::strchr(program.path, '/') == nullptr
             ? open_on_search_path(program.path)
             : open_if_executable(program.directory, program.path);
}

std::optional<ElfW(Ehdr)> elf_header_of(int program) {
  ElfW(Ehdr) header;
  const bool is_elf = pread(program, &header, sizeof header, 0) == sizeof header &&
                      std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
  return is_elf ? std::optional(header) : std::nullopt;
}

bool is_for_this_cpu(const ElfW(Ehdr) & header) {
  return header.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
         header.e_machine == __ehdr_start.e_machine;
}

ProgramFit fit_of_loader(int program, const ElfW(Ehdr) & header) {
  for (size_t i = 0; i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    const auto place = static_cast<off_t>(header.e_phoff + i * sizeof segment);
    if (pread(program, &segment, sizeof segment, place) != sizeof segment) break;
    if (segment.p_type != PT_INTERP) continue;
    char loader[kMaxFirstLineLength] = {};
    if (pread(program, loader, sizeof loader - 1, static_cast<off_t>(segment.p_offset)) <= 0) break;
    char target[kMaxFirstLineLength] = {};
    const bool is_link = readlinkat(AT_FDCWD, loader, target, sizeof target - 1) > 0;
    const bool is_unfit = (std::strstr(loader, "/ld-musl-") != nullptr) != is_musl() ||
                          is_loader_too_old(is_link ? target : loader);
    return is_unfit ? ProgramFit::kUnfit : ProgramFit::kTakesAgent;
  }
  return ProgramFit::kStatic;
}

int open_interpreter(int script) {
  char line[kMaxFirstLineLength] = {};
  if (pread(script, line, sizeof line - 1, 0) <= 0 || std::strncmp(line, "#!", 2) != 0) return -1;
  char* path = line + 2 + std::strspn(line + 2, " \t");
  path[std::strcspn(path, " \t\n")] = '\0';
  return open_if_executable(AT_FDCWD, path);
}

struct Inspection {
  const Program& program;
  ProgramFit fit;
};

// What it opens is closed as it ends. A file that cannot be read is taken for the usual kind.
int inspect(void* state) {
  auto& inspection = *static_cast<Inspection*>(state);
  int file = open_program(inspection.program);
  auto header = elf_header_of(file);
  if (!header) header = elf_header_of(file = open_interpreter(file));
  inspection.fit = !header                    ? ProgramFit::kTakesAgent
                   : is_for_this_cpu(*header) ? fit_of_loader(file, *header)
                                              : ProgramFit::kUnfit;
  // On a return, an older glibc would end the whole process.
  return static_cast<int>(libc().syscall(SYS_exit, 0));
}

}  // namespace

// Closing a file among the program's own descriptors would release the program's locks on it.
ProgramFit fit_of(const Program& program) {
  const ScratchMemory stack(kInspectionStackSize);
  if (program.path == nullptr || stack.get() == nullptr) return ProgramFit::kUnfit;
  Inspection inspection{program, ProgramFit::kUnfit};
  const SignalsBlocked blocked;
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  run_with_own_descriptors(inspect, &inspection, static_cast<char*>(stack.get()) + kInspectionStackSize);
  pthread_setcancelstate(cancellation, nullptr);
  return inspection.fit;
}

}  // namespace nfr::agent_port
