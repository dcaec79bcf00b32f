#include "jfr/process/interpreter_module.hpp"

#include <fmt/format.h>

#include "symbols/symbol_search.hpp"

namespace nfr::jfr {
namespace {

constexpr std::string_view kInterpreterPrefixes[] = {"Py", "_Py", "ruby_"};

const FoundSymbol* symbol_named(const std::vector<FoundSymbol>& symbols, std::string_view name) {
  const auto found = std::ranges::find(symbols, name, &FoundSymbol::name);
  return found != symbols.end() ? &*found : nullptr;
}

Address address_of(const void* symbols, const char* name) {
  const FoundSymbol* found = symbol_named(*static_cast<const std::vector<FoundSymbol>*>(symbols), name);
  return found != nullptr ? found->start : 0;
}

// All that identifies an interpreter is constant, and so is in its file.
bool read_from_file(void* file, Address from, void* to, size_t size) {
  const ByteSpan bytes = static_cast<const ElfFile*>(file)->bytes_at(from);
  if (bytes.size() >= size) std::memcpy(to, bytes.data(), size);
  return bytes.size() >= size;
}

}  // namespace

std::shared_ptr<InterpreterModule> InterpreterModule::of(const Module& module) {
  const std::vector<FoundSymbol> symbols = find_exported(module.elf(), kInterpreterPrefixes);
  interpreters::Memory memory(read_from_file, const_cast<ElfFile*>(&module.elf()));
  const interpreters::Interpreter interpreter = interpreters::identify({address_of, &symbols}, memory);
  if (interpreter.language == interpreters::Language::kNone) return nullptr;
  auto found = std::make_shared<InterpreterModule>(InterpreterModule{interpreter, module.id()});
  const std::string_view name =
      std::string_view(module.name()).substr(module.name().starts_with("lib") ? 3 : 0);
  found->is_apart = name.starts_with(found->dialect().id);
  if (const FoundSymbol* loop = symbol_named(symbols, found->dialect().loop_symbol))
    found->loop_code.emplace_back(loop->start, loop->end);
  return found;
}

std::string InterpreterModule::title() const {
  return interpreter.major != 0
             ? fmt::format("{} {}.{}", dialect().title, interpreter.major, interpreter.minor)
             : std::string(dialect().title);
}

std::string InterpreterModule::why_refused() const {
  switch (interpreter.refusal) {
    case interpreters::Refusal::kNone: return "";
    case interpreters::Refusal::kVersion:
      return fmt::format("nfr reads only versions {}", dialect().supported_versions);
    case interpreters::Refusal::kBuild: return "it is a free-threaded or otherwise unusual build";
    default: return "reading them is not implemented on this platform";
  }
}

interpreters::Interpreter InterpreterModule::loaded_at(const MappedModule& mapped) const {
  interpreters::Interpreter loaded = interpreter;
  loaded.code_start = mapped.start;
  loaded.code_end = mapped.end;
  for (Address& variable : loaded.variables) variable += mapped.bias;
  return loaded;
}

}  // namespace nfr::jfr
