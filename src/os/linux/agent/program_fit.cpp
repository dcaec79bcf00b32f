// Whether the agent can be loaded into a program. With the wrong C library, the program would not even start.

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <cstring>
#include <optional>

#include "linux/agent/libc_variant.hpp"
#include "posix/agent/system.hpp"

// The linker's name for this library's own ELF header.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace nfr::agent_port {
namespace {

// The kernel reads no more of a script.
constexpr size_t kLongestFirstLine = 256;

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

bool has_other_libc(int program, const ElfW(Ehdr) & header) {
  for (size_t i = 0; i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    const auto place = static_cast<off_t>(header.e_phoff + i * sizeof segment);
    if (pread(program, &segment, sizeof segment, place) != sizeof segment) break;
    if (segment.p_type != PT_INTERP) continue;
    char loader[kLongestFirstLine] = {};
    if (pread(program, loader, sizeof loader - 1, static_cast<off_t>(segment.p_offset)) <= 0) break;
    return (std::strstr(loader, "/ld-musl-") != nullptr) != is_musl();
  }
  return false;
}

bool interpreter_has_other_libc(int script) {
  char line[kLongestFirstLine] = {};
  if (pread(script, line, sizeof line - 1, 0) <= 0 || std::strncmp(line, "#!", 2) != 0) return false;
  char* path = line + 2 + std::strspn(line + 2, " \t");
  path[std::strcspn(path, " \t\n")] = '\0';
  const int interpreter = openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (interpreter < 0) return false;
  const auto header = elf_header_of(interpreter);
  const bool is_other = header && is_for_this_cpu(*header) && has_other_libc(interpreter, *header);
  close(interpreter);
  return is_other;
}

}  // namespace

bool agent_fits(int program) {
  const auto header = elf_header_of(program);
  if (!header) return !interpreter_has_other_libc(program);
  return is_for_this_cpu(*header) && !has_other_libc(program, *header);
}

}  // namespace nfr::agent_port
