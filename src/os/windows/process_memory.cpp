#include "runtime/process/process_memory.hpp"

#include <algorithm>
#include <optional>

#include "runtime/host/mapped_file.hpp"
#include "runtime/process/inspection.hpp"
#include "windows/system.hpp"

namespace nfr::os {
namespace {

constexpr DWORD kMemoryRights = PROCESS_QUERY_INFORMATION | PROCESS_VM_READ;

// Pages with the same state and rights.
struct Region {
  Address allocation;
  Address end;
  bool is_image;
  bool is_readable;
  bool is_writable;
};

std::optional<Region> region_at(const Handle& process, Address address) {
  constexpr DWORD kWritable =
      PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
  MEMORY_BASIC_INFORMATION pages;
  if (VirtualQueryEx(process.get(), reinterpret_cast<const void*>(address), &pages, sizeof pages) == 0)
    return std::nullopt;
  const bool is_readable = pages.State == MEM_COMMIT && (pages.Protect & (PAGE_NOACCESS | PAGE_GUARD)) == 0;
  return Region{reinterpret_cast<Address>(pages.AllocationBase),
                reinterpret_cast<Address>(pages.BaseAddress) + pages.RegionSize,
                pages.State != MEM_FREE && pages.Type == MEM_IMAGE, is_readable,
                is_readable && (pages.Protect & kWritable) != 0};
}

// The kernel names a file by its device, where programs name it by its drive.
std::string path_of_image(const Handle& process, Address start) {
  std::wstring name(kMaxPathLength, L'\0');
  name.resize(GetMappedFileNameW(process.get(), reinterpret_cast<void*>(start), name.data(), kMaxPathLength));
  if (name.empty()) return {};
  if (name.starts_with(LR"(\??\)")) return to_path(name.substr(4));
  const DWORD drives = GetLogicalDrives();
  for (wchar_t drive[] = L"A:"; drive[0] <= L'Z'; drive[0]++) {
    wchar_t device[MAX_PATH];
    if ((drives >> (drive[0] - L'A') & 1) == 0 || QueryDosDeviceW(drive, device, MAX_PATH) == 0) continue;
    if (name.starts_with(std::wstring(device) + L'\\')) return to_path(drive + name.substr(wcslen(device)));
  }
  return to_path(LR"(\\?\GLOBALROOT)" + name);
}

}  // namespace

// An image is one mapping, from its headers on. The loader's list is not used: it is empty in a new process,
// and the process may be changing it.
Result<MemoryLayout> memory_layout(ProcessId id) {
  const Handle process = open_process(id, kMemoryRights);
  if (!process) return windows_error();
  MemoryLayout layout;
  Address last_writable = 0;
  Address next = 0;
  while (const std::optional<Region> region = region_at(process, next)) {
    next = region->end;
    if (region->is_image) {
      if (layout.code.empty() || layout.code.back().start != region->allocation)
        layout.code.push_back(
            {.start = region->allocation, .path = path_of_image(process, region->allocation)});
      layout.code.back().end = region->end;
    } else if (region->is_writable) {
      // A stack is one allocation, whatever holes it has for now.
      if (std::exchange(last_writable, region->allocation) == region->allocation)
        layout.writable_ends.pop_back();
      layout.writable_ends.push_back(region->end);
    }
  }
  if (next == 0 || process.is_signaled()) return Error{"it has exited"};
  std::erase_if(layout.code, [](const CodeMapping& mapping) { return mapping.path.empty(); });
  for (CodeMapping& mapping : layout.code) mapping.file_number = file_number(mapping.path).value_or(0);
  return layout;
}

Result<Address> header_of_mapping(ProcessId, const CodeMapping& mapping) { return mapping.start; }

// Region by region: a read fails as a whole, and one that touches a guard page could keep a stack from
// growing.
size_t read_memory(ProcessId id, ThreadId, Address address, std::span<uint8_t> into) {
  const Handle process = open_process(id, kMemoryRights);
  size_t done = 0;
  while (process && done < into.size()) {
    const Address from = address + done;
    const std::optional<Region> region = region_at(process, from);
    if (!region || !region->is_readable) break;
    const size_t size = std::min(into.size() - done, region->end - from);
    if (!ReadProcessMemory(process.get(), reinterpret_cast<const void*>(from), &into[done], size, nullptr))
      break;
    done += size;
  }
  return done;
}

Result<File> open_generated_code_list(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

Result<File> open_jit_dump(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
Result<File> open_kernel_symbol_list() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

}  // namespace nfr::os
