#pragma once

#include "interpreters/interpreter.hpp"

namespace nfr::interpreters::ruby {

Interpreter identify(const Exports& exports, Memory& memory);
ChainEnd walk(const Interpreter& interpreter, const ThreadPlace& thread, Memory& memory, ChainBuilder& chain);

}  // namespace nfr::interpreters::ruby
