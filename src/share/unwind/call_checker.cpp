#include "unwind/call_checker.hpp"

#include "unwind/guess.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxCachedOutlines = 4096;
constexpr int kSizeBits = 16;
constexpr Address kMaxOutlined = (Address{1} << kSizeBits) - 1;
// What is cached counts too, or a walk would depend on those before it.
constexpr int64_t kBytesPerSample = 4 << 20;
constexpr int kMaxTailCalls = 16;

}  // namespace

void CallChecker::begin_sample(const ModuleMap& modules) {
  if (outlines_.size() > kMaxCachedOutlines) outlines_.clear();
  modules_ = &modules;
  bytes_left_ = kBytesPerSample;
}

CallChecker::Verdict CallChecker::check(Address word, Address callee) {
  const MappedModule* caller = modules_->find(word);
  const std::optional<CallSite> call = caller != nullptr ? call_before(word, *caller) : std::nullopt;
  if (!call) return Verdict::kNoCall;
  int jumps_left = kMaxTailCalls;
  return call->target ? leads_to(*call->target, *caller, callee, jumps_left) : Verdict::kPossible;
}

bool CallChecker::calls_directly(Address word, Address callee) const {
  const MappedModule* caller = modules_->find(word);
  const std::optional<CallSite> call = caller != nullptr ? call_before(word, *caller) : std::nullopt;
  const std::optional<Function> function = function_at(callee);
  return call && function && call->target == function->start;
}

bool CallChecker::in_same_function(Address one, Address other) const {
  const std::optional<Function> function = function_at(one);
  return function && other >= function->start && other < function->end;
}

CodeOutline CallChecker::outline_around(Address pc) {
  const std::optional<Function> function = function_at(pc);
  return function ? outline(*modules_->find(pc), function->start, function->end) : CodeOutline();
}

std::optional<CallChecker::Function> CallChecker::function_at(Address pc) const {
  const MappedModule* mapped = modules_->find(pc);
  if (mapped == nullptr) return std::nullopt;
  const std::optional<FrameEntry> entry = mapped->module->frame_entry(pc - mapped->bias);
  if (!entry) return std::nullopt;
  return Function{entry->start + mapped->bias, entry->end + mapped->bias};
}

CallChecker::Verdict CallChecker::leads_to(Address target, const MappedModule& mapped, Address callee,
                                           int& jumps_left) {
  if (in_same_function(callee, target)) return Verdict::kConfirmed;
  if (jumps_left-- <= 0 || !mapped.contains(target)) return Verdict::kPossible;
  const bool is_near = mapped.contains(callee);
  const std::optional<Function> function = function_at(target);
  if (!function) {
    // Without unwind data, only a second prologue shows that another function has begun.
    if (!is_near || function_at(callee)) return Verdict::kPossible;
    if (callee - target >= kMaxOutlined) return Verdict::kRefuted;
    const unsigned prologues = outline(mapped, target, callee + 1).prologues;
    return prologues == 0 ? Verdict::kPossible : prologues == 1 ? Verdict::kConfirmed : Verdict::kRefuted;
  }

  const CodeOutline code = outline(mapped, target, function->end);
  // A program needs no stub for its own functions, although a library does.
  if (code.is_stub && is_near && mapped.module->elf().segment(elf::kInterpreter) != nullptr)
    return Verdict::kRefuted;
  Verdict best = code.has_unknown_exits ? Verdict::kPossible : Verdict::kRefuted;
  for (const Address exit : code.exits) {
    // A function's cold part jumps back into it, which leads nowhere new.
    const std::optional<Function> next = function_at(exit + mapped.bias);
    const bool is_way_back = next && next->start != exit + mapped.bias && code.prologues == 0 &&
                             jumps_left < kMaxTailCalls - 1 && !in_same_function(callee, next->start) &&
                             !outline(mapped, exit + mapped.bias, next->end).is_stub;
    if (!is_way_back) best = std::max(best, leads_to(exit + mapped.bias, mapped, callee, jumps_left));
    if (best == Verdict::kConfirmed || !has_allowance()) break;
  }
  return best;
}

CodeOutline CallChecker::outline(const MappedModule& mapped, Address start, Address end) {
  const Address size = std::min(end - start, kMaxOutlined);
  if (!has_allowance()) return {};
  const std::pair<uint64_t, uint64_t> key(mapped.module->id(),
                                          uint64_t{start - mapped.bias} << kSizeBits | size);
  auto known = outlines_.find(key);
  if (known == outlines_.end()) {
    const ByteSpan code = slice(mapped.module->file().bytes_at(start - mapped.bias), 0, size);
    CodeOutline fresh = pd_outline(code, start - mapped.bias);
    fresh.frame_is_fixed &= size < kMaxOutlined;
    fresh.has_unknown_exits |= size == kMaxOutlined;
    known = outlines_.emplace(key, std::move(fresh)).first;
  }
  bytes_left_ -= known->second.is_stub ? 1 : static_cast<int64_t>(size);
  return known->second;
}

}  // namespace nfr
