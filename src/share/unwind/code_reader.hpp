#pragma once

#include "runtime/cpu/code_flow.hpp"
#include "symbols/module_map.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {

struct ReadRule {
  // Of Kind::kNone unless the code shows where the return address is.
  Rule rule;
  // It takes the size of the frame from code after a call, which may be another function's.
  bool is_doubtful = false;
};

// Has the port follow instructions where unwind data is missing, and keeps the results.
// Addresses are those of the process.
class CodeReader {
 public:
  // Renews the allowance of code to read, and forgets the results if there are too many.
  void begin_sample();
  // False once the allowance is spent. No flow is followed then.
  bool has_allowance() const { return instructions_left_ > 0; }

  ReadRule rule_at(const MappedModule& mapped, Address pc, bool is_in_call);
  // From the target of a call to `pc`, which may lie anywhere.
  FlowResult flow(const MappedModule& mapped, Address target, Address pc);

 private:
  using Key = std::pair<uint64_t, uint64_t>;

  int64_t instructions_left_ = 0;
  // By module id, and by the addresses in the file.
  HashMap<Key, ReadRule> rules_;
  HashMap<Key, FlowResult> flows_;
};

}  // namespace nfr
