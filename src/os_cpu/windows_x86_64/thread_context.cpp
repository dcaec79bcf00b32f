#include "windows/thread_context.hpp"

#include <array>

#include "utilities/bytes.hpp"

namespace nfr::os {
namespace {

// A stub is never longer.
constexpr size_t kSystemCallStub = 32;

// The code section of a library, which has the same address in every process that maps it.
ByteSpan system_code(const wchar_t* name) {
  const auto* image =
      reinterpret_cast<const uint8_t*>(LoadLibraryExW(name, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32));
  if (image == nullptr) return {};
  const auto* headers = reinterpret_cast<const IMAGE_NT_HEADERS*>(
      image + reinterpret_cast<const IMAGE_DOS_HEADER*>(image)->e_lfanew);
  const IMAGE_SECTION_HEADER* code = IMAGE_FIRST_SECTION(headers);
  return {image + code->VirtualAddress, code->Misc.VirtualSize};
}

}  // namespace

// A thread in the system has its pc on the `ret` of a stub that begins with `mov r10, rcx; mov eax, NUMBER`.
bool is_in_system_call(const CONTEXT& context) {
  static const std::array libraries{system_code(L"ntdll.dll"), system_code(L"win32u.dll")};
  for (const ByteSpan code : libraries) {
    const Address offset = context.Rip - reinterpret_cast<Address>(code.data());
    if (offset >= code.size() || offset < kSystemCallStub) continue;
    const std::string_view before = as_text(code.subspan(offset - kSystemCallStub, kSystemCallStub));
    return code[offset] == 0xc3 && before.find("\x4c\x8b\xd1\xb8") != std::string_view::npos;
  }
  return false;
}

}  // namespace nfr::os
