#pragma once

#include "runtime/cpu/code_outline.hpp"
#include "symbols/module_map.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {

// Reads code to tell a live return address from one that an earlier call has left on the stack.
class CallChecker {
 public:
  enum class Verdict {
    // The word follows no call, or lies outside every module.
    kNoCall,
    // The call leads to other functions only.
    kRefuted,
    // It goes through a pointer or a stub.
    kPossible,
    // It leads to the function, at once or by tail calls.
    kConfirmed,
  };

  // Renews the allowance of code to read, and forgets the outlines if there are too many.
  void begin_sample(const ModuleMap& modules);
  // False once the allowance is spent. Verdicts are then too vague to act on.
  bool has_allowance() const { return bytes_left_ > 0; }

  // Whether the call before `word` can have led to the function that holds `callee`.
  Verdict check(Address word, Address callee);
  // Whether that call's own target is the start of that function.
  bool calls_directly(Address word, Address callee) const;
  bool in_same_function(Address one, Address other) const;
  // Of the function that holds `pc`. Promises nothing for one without unwind data.
  CodeOutline outline_around(Address pc);

 private:
  struct Function {
    Address start;
    Address end;
  };

  std::optional<Function> function_at(Address pc) const;
  Verdict leads_to(Address target, const MappedModule& mapped, Address callee, int& jumps_left);
  // Its exits are the file's own addresses.
  CodeOutline outline(const MappedModule& mapped, Address start, Address end);

  const ModuleMap* modules_ = nullptr;
  int64_t bytes_left_ = 0;
  // By module id, and by start in the file and size.
  HashMap<std::pair<uint64_t, uint64_t>, CodeOutline> outlines_;
};

}  // namespace nfr
