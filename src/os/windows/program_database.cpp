#include "runtime/host/program_database.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "windows/system.hpp"
// It needs the one above.
#include <dbghelp.h>

namespace nfr::os {
namespace {

constexpr DWORD64 kImageBase = 0x1'0000'0000;
constexpr ULONG kMaxSymbolLength = 4096;
constexpr DWORD kMaxInlinedCalls = 256;

// Loaded only when a PDB file has been found. mingw's headers lack the functions for inlined calls.
struct DbgHelp {
  template <typename Function>
  Function* find(const char* name) {
    Function* function = system_function<Function>(L"dbghelp.dll", name);
    is_whole = is_whole && function != nullptr;
    return function;
  }

  // It serves one thread at a time.
  std::mutex mutex;
  bool is_whole = LoadLibraryExW(L"dbghelp.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32) != nullptr;
  decltype(&SymSetOptions) set_options = find<decltype(SymSetOptions)>("SymSetOptions");
  decltype(&SymInitializeW) initialize = find<decltype(SymInitializeW)>("SymInitializeW");
  decltype(&SymCleanup) clean_up = find<decltype(SymCleanup)>("SymCleanup");
  decltype(&SymLoadModuleExW) load_module = find<decltype(SymLoadModuleExW)>("SymLoadModuleExW");
  decltype(&SymGetModuleInfoW64) describe_module = find<decltype(SymGetModuleInfoW64)>("SymGetModuleInfoW64");
  decltype(&SymFromAddrW) symbol_at = find<decltype(SymFromAddrW)>("SymFromAddrW");
  decltype(&SymGetLineFromAddrW64) line_at = find<decltype(SymGetLineFromAddrW64)>("SymGetLineFromAddrW64");

  using CountInlined = DWORD WINAPI(HANDLE, DWORD64);
  using FindInlined = BOOL WINAPI(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD*, DWORD*);
  using SymbolInContext = BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64*, SYMBOL_INFOW*);
  using LineInContext = BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64, DWORD*, IMAGEHLP_LINEW64*);
  CountInlined* count_inlined = find<CountInlined>("SymAddrIncludeInlineTrace");
  FindInlined* find_inlined = find<FindInlined>("SymQueryInlineTrace");
  SymbolInContext* symbol_in_context = find<SymbolInContext>("SymFromInlineContextW");
  LineInContext* line_in_context = find<LineInContext>("SymGetLineFromInlineContextW");
};

DbgHelp& dbghelp() {
  static DbgHelp library;
  return library;
}

struct SymbolWithName {
  SYMBOL_INFOW symbol{.SizeOfStruct = sizeof symbol, .MaxNameLen = kMaxSymbolLength};
  wchar_t rest_of_name[kMaxSymbolLength] = {};
};

ProgramDatabase::Frame frame_of(const SYMBOL_INFOW& symbol, const IMAGEHLP_LINEW64* line) {
  if (line == nullptr || line->FileName == nullptr) return {to_utf8(symbol.Name)};
  // Compilers mark code that belongs to no line with numbers from here up.
  constexpr DWORD kNoLine = 0xf00f00;
  return {to_utf8(symbol.Name), to_path(line->FileName),
          line->LineNumber < kNoLine ? static_cast<int>(line->LineNumber) : 0};
}

std::wstring with_backslashes(std::string_view path) {
  std::wstring wide = to_wide(path);
  std::ranges::replace(wide, L'/', L'\\');
  return wide;
}

// Each is a process of its own to dbghelp, which takes any unique value for the handle.
class LoadedDatabase final : public ProgramDatabase {
 public:
  LoadedDatabase() = default;
  LoadedDatabase(const LoadedDatabase&) = delete;
  ~LoadedDatabase() override {
    const std::lock_guard lock(library_.mutex);
    if (is_initialized_) library_.clean_up(this);
  }

  Status load(const std::string& image_path, const std::string& path, const DatabaseIdentity& identity) {
    if (!library_.is_whole) return Error{"this system's dbghelp.dll is missing or too old"};
    const std::lock_guard lock(library_.mutex);
    library_.set_options(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_EXACT_SYMBOLS | SYMOPT_IGNORE_CVREC |
                         SYMOPT_IGNORE_NT_SYMPATH | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    const std::wstring directory = with_backslashes(path.substr(0, path.find_last_of("/\\") + 1) + ".");
    is_initialized_ = library_.initialize(this, directory.c_str(), FALSE);
    IMAGEHLP_MODULEW64 module{.SizeOfStruct = sizeof module};
    if (!is_initialized_ ||
        library_.load_module(this, nullptr, with_backslashes(image_path).c_str(), nullptr, kImageBase, 0,
                             nullptr, 0) == 0 ||
        !library_.describe_module(this, kImageBase, &module))
      return windows_error();
    if (module.SymType != SymPdb || module.PdbUnmatched || module.PdbAge != identity.age ||
        std::memcmp(&module.PdbSig70, identity.guid.data(), identity.guid.size()) != 0)
      return Error{"it is damaged, or is of another build"};
    return {};
  }

  Place describe(Address offset) override {
    const std::lock_guard lock(library_.mutex);
    const DWORD64 address = kImageBase + offset;
    SymbolWithName function;
    DWORD64 distance = 0;
    if (!library_.symbol_at(this, address, &distance, &function.symbol) || function.symbol.Address > address)
      return {};
    Place place{inlined_calls_at(address), function.symbol.Address - kImageBase, function.symbol.Size};
    IMAGEHLP_LINEW64 line{.SizeOfStruct = sizeof line};
    DWORD into_line = 0;
    // The nearest line may be one of the function before.
    const bool has_line =
        library_.line_at(this, address, &into_line, &line) && line.Address >= function.symbol.Address;
    place.frames.push_back(frame_of(function.symbol, has_line ? &line : nullptr));
    return place;
  }

 private:
  std::vector<Frame> inlined_calls_at(DWORD64 address) {
    const DWORD count = std::min(library_.count_inlined(this, address), kMaxInlinedCalls);
    DWORD innermost = 0;
    DWORD index = 0;
    if (count == 0 || !library_.find_inlined(this, address, 0, address, address, &innermost, &index))
      return {};
    std::vector<Frame> frames;
    for (DWORD context = innermost; context - innermost < count; context++) {
      SymbolWithName inlined;
      DWORD64 distance = 0;
      // With one missing, the others would seem to call each other.
      if (!library_.symbol_in_context(this, address, context, &distance, &inlined.symbol)) return {};
      IMAGEHLP_LINEW64 line{.SizeOfStruct = sizeof line};
      DWORD into_line = 0;
      const bool has_line = library_.line_in_context(this, address, context, kImageBase, &into_line, &line);
      frames.push_back(frame_of(inlined.symbol, has_line ? &line : nullptr));
    }
    return frames;
  }

  DbgHelp& library_ = dbghelp();
  bool is_initialized_ = false;
};

}  // namespace

Result<std::unique_ptr<ProgramDatabase>> open_program_database(const std::string& image_path,
                                                               const std::string& path,
                                                               const DatabaseIdentity& identity) {
  auto database = std::make_unique<LoadedDatabase>();
  if (const Status loaded = database->load(image_path, path, identity); !loaded) return loaded.error();
  return database;
}

}  // namespace nfr::os
