// A tracer finds probes in the notes of the files that a process has mapped. So each probe is a tiny ELF file
// in memory, whose descriptor stays open for the tracer to read it by.

#include <elf.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "linux/agent/probe_site.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"
#include "runtime/agent/event_port.hpp"
#include "runtime/cpu/cpu_abi.hpp"

namespace nfr::agent_port {
namespace {

constexpr char kSectionNames[] = "\0.text\0.probes\0.note.stapsdt\0.shstrtab\0.stapsdt.base";

// It is mapped as it lies in the file: this in a page of code, and then a page with the semaphore.
struct ProbeFile {
  Elf64_Ehdr header;
  Elf64_Phdr segments[2];
  Elf64_Shdr sections[6];
  uint8_t code[sizeof ProbeSite::code];
  char section_names[sizeof kSectionNames];
  struct Note {
    Elf64_Nhdr header;
    char owner[8] = "stapsdt";
    // Of the probe, of .stapsdt.base and of the semaphore.
    uint32_t addresses[3][2];
    // The provider, the name and the arguments.
    char texts[1024];
  } note;
};

Elf64_Shdr section(const char* name, uint32_t type, uint64_t flags, size_t offset, size_t size) {
  const auto place = static_cast<uint32_t>(std::string_view(kSectionNames, sizeof kSectionNames).find(name));
  return {place,
          type,
          flags,
          (flags & SHF_ALLOC) != 0 ? offset : 0,
          offset,
          size,
          0,
          0,
          type == SHT_NOTE ? 4U : 1U,
          0};
}

void describe_probe(ProbeFile& file, std::string_view provider, std::string_view name, size_t arguments,
                    uint32_t page) {
  constexpr size_t kCode = offsetof(ProbeFile, code);
  std::memcpy(file.code, kProbeSite.code, sizeof file.code);
  char* text = file.note.texts;
  for (const std::string_view part : {provider, name})
    text = static_cast<char*>(mempcpy(text, part.data(), part.size())) + 1;
  for (size_t at = 0; at < arguments; at++) {
    if (at > 0) *text++ = ' ';
    text += std::sprintf(text, kProbeSite.argument_format, 8 * at);
  }
  const auto description_size =
      static_cast<uint32_t>(sizeof file.note.addresses + static_cast<size_t>(text - file.note.texts) + 1);
  constexpr uint32_t kProbeNote = 3;
  file.note.header = {sizeof file.note.owner, description_size, kProbeNote};
  file.note.addresses[0][0] = kCode;
  file.note.addresses[1][0] = kCode + sizeof file.code;
  file.note.addresses[2][0] = page;

  file.header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 ET_DYN,
                 kCpuAbi.elf_machine,
                 EV_CURRENT,
                 0,
                 offsetof(ProbeFile, segments),
                 offsetof(ProbeFile, sections),
                 0,
                 sizeof(Elf64_Ehdr),
                 sizeof(Elf64_Phdr),
                 2,
                 sizeof(Elf64_Shdr),
                 6,
                 5};
  file.segments[0] = {PT_LOAD, PF_R | PF_X, 0, 0, 0, page, page, page};
  file.segments[1] = {PT_LOAD, PF_R | PF_W, page, page, page, 2, 2, page};
  file.sections[1] = section(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, kCode, sizeof file.code);
  file.sections[2] = section(".stapsdt.base", SHT_PROGBITS, SHF_ALLOC, kCode + sizeof file.code, 1);
  file.sections[3] = section(".probes", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, page, 2);
  file.sections[4] = section(".note.stapsdt", SHT_NOTE, 0, offsetof(ProbeFile, note),
                             offsetof(ProbeFile::Note, addresses) + (description_size + 3) / 4 * 4);
  file.sections[5] =
      section(".shstrtab", SHT_STRTAB, 0, offsetof(ProbeFile, section_names), sizeof kSectionNames);
  std::memcpy(file.section_names, kSectionNames, sizeof kSectionNames);
}

bool write_with_semaphore(int descriptor, const ProbeFile& file, size_t page) {
  static constexpr char kZeros[512] = {};
  bool is_written = write(descriptor, &file, sizeof file) == sizeof file;
  for (size_t size = sizeof file; is_written && size < page + sizeof(uint16_t); size += sizeof kZeros)
    is_written = write(descriptor, kZeros, sizeof kZeros) == sizeof kZeros;
  return is_written;
}

}  // namespace

int make_probe(std::string_view provider, std::string_view name, size_t arguments, Probe& probe) {
  if (kProbeSite.argument_format == nullptr) return -1;
  if (!may_make(Calls::kProbes)) return EPERM;
  // The caller holds a lock. It is too large for a small stack.
  static ProbeFile file;
  file.note = {};
  const auto page = static_cast<uint32_t>(getpagesize());
  const size_t size = 2 * size_t{page};
  describe_probe(file, provider, name, arguments, page);
  // A tracer looks the file up by this name, so each needs its own.
  static int count = 0;
  char file_name[32];
  std::snprintf(file_name, sizeof file_name, "nfr-usdt-%d.so", ++count);
  const int descriptor = static_cast<int>(libc().syscall(SYS_memfd_create, file_name, MFD_CLOEXEC));
  if (descriptor < 0) return errno;
  void* start = write_with_semaphore(descriptor, file, page)
                    ? mmap(nullptr, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, descriptor, 0)
                    : MAP_FAILED;
  auto* semaphore = start != MAP_FAILED ? static_cast<uint16_t*>(start) + page / sizeof(uint16_t) : nullptr;
  if (start == MAP_FAILED || mprotect(semaphore, page, PROT_READ | PROT_WRITE) != 0) {
    const int error = errno != 0 ? errno : ENOSPC;
    if (start != MAP_FAILED) munmap(start, size);
    close(descriptor);
    return error;
  }
  probe = {semaphore, reinterpret_cast<void (*)(const int64_t*)>(static_cast<ProbeFile*>(start)->code)};
  return 0;
}

}  // namespace nfr::agent_port
