#include "unwind/libunwind_cursor.hpp"

namespace nfr {

struct LibunwindCursor::State {};

LibunwindCursor::LibunwindCursor(Caching) {}
LibunwindCursor::~LibunwindCursor() = default;

bool LibunwindCursor::start(const Frame&, const StackSample&, const ModuleMap&) { return false; }
LibunwindCursor::Step LibunwindCursor::step() { return Step::kFailed; }
Address LibunwindCursor::pc() const { return 0; }
Address LibunwindCursor::value_of(unsigned) const { return 0; }

}  // namespace nfr
