#include "interpreters/interpreter.hpp"

#include <bit>

#include "interpreters/python/python.hpp"
#include "interpreters/ruby/ruby.hpp"

namespace nfr::interpreters {

Interpreter identify(const Exports& exports, Memory& memory) {
  Interpreter found = python::identify(exports, memory);
  if (found.language == Language::kNone) found = ruby::identify(exports, memory);
  // The layouts are those of such processors.
  if (sizeof(Address) != 8 || std::endian::native != std::endian::little) found.refusal = Refusal::kProcessor;
  return found;
}

void walk_chain(const Interpreter& interpreter, const ThreadPlace& thread, Memory& memory,
                ChainBuilder& chain) {
  chain.finish((interpreter.language == Language::kPython ? python::walk : ruby::walk)(interpreter, thread,
                                                                                       memory, chain));
}

}  // namespace nfr::interpreters
