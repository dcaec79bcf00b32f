#include "jfr/recorder/constants.hpp"

#include <algorithm>

#include "utilities/unnamed_code.hpp"

namespace nfr::jfr {
namespace {

template <typename... Values>
std::string encode(Values... values) {
  std::string out;
  (put_value(out, values), ...);
  return out;
}

// Readers split collapsed stacks at ';', and descriptors at ';' and parentheses. The JDK cuts a parameter
// at its last '.' or '/', as it would a Java package.
std::string replaced(std::string_view text, std::string_view these, std::string_view by_those) {
  std::string result(text);
  for (size_t kind = 0; kind < these.size(); kind++) {
    for (size_t at = 0; (at = text.find(these[kind], at)) != std::string_view::npos; at++)
      result[at] = by_those[kind];
  }
  return result;
}

std::string descriptor_of(std::span<const std::string> parameters) {
  std::string descriptor = "(";
  for (const std::string& parameter : parameters) {
    descriptor += 'L';
    descriptor += parameter == "..." ? "…" : replaced(parameter, ";()./", ",{}__");
    descriptor += ';';
  }
  return descriptor += ")V";
}

}  // namespace

PoolKey ConstantPool::intern(std::string_view encoded) {
  auto entry = entries_.find(encoded);
  if (entry == entries_.end()) {
    // Some readers cut keys to 31 bits. By the time they wrap, the chunks that had the first are long gone.
    last_key_ = last_key_ % INT32_MAX + 1;
    entry = entries_.emplace(encoded, Entry{PoolKey{last_key_}, false}).first;
  }
  if (!entry->second.in_this_chunk) define(entry->second.key, encoded);
  entry.value().in_this_chunk = true;
  return entry->second.key;
}

void ConstantPool::define(PoolKey key, std::string_view encoded) {
  // So that no half of a constant is left if memory runs out.
  const size_t size = unwritten_.size() + varint_size(UINT32_MAX) + encoded.size();
  if (size > unwritten_.capacity()) unwritten_.reserve(std::max(size, 2 * unwritten_.capacity()));
  put_value(unwritten_, key);
  unwritten_ += encoded;
  unwritten_count_++;
}

void ConstantPool::begin_chunk() {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = std::exchange(entry.value().in_this_chunk, false) ? std::next(entry) : entries_.erase(entry);
  }
  std::string().swap(unwritten_);
  unwritten_count_ = 0;
}

void ConstantPool::write_unwritten(std::string& out) {
  put_varint(out, std::exchange(unwritten_count_, 0));
  out += unwritten_;
  unwritten_.clear();
}

PoolKey Constants::symbol(std::string_view text) {
  scratch_.clear();
  put_value(scratch_, text);
  return symbols_.intern(scratch_);
}

PoolKey Constants::process(std::string_view name, ProcessId id, const Placement* placement) {
  PoolKey parent = PoolKey::kNull;
  if (placement != nullptr && !placement->control_group.empty()) {
    if (!placement->pod_name.empty())
      parent = groups_.intern(encode(parent, std::string_view(placement->pod_name)));
    parent = groups_.intern(encode(parent, std::string_view(placement->control_group)));
  }
  const std::string label = std::string(name) + " (pid " + std::to_string(id) + ")";
  return groups_.intern(encode(parent, std::string_view(label)));
}

PoolKey Constants::thread(std::string_view name, ThreadId id, PoolKey process, ProcessId process_id) {
  return threads_.intern(encode(name, id, name, id, process, process_id));
}

PoolKey Constants::runnable_at(int32_t leaf_place) {
  const PoolKey key{static_cast<uint32_t>(leaf_place) + 1};
  for (; last_state_ < static_cast<uint32_t>(key); last_state_++)
    thread_states_.define(PoolKey{last_state_ + 1}, encode(std::string_view("STATE_RUNNABLE")));
  return key;
}

PoolKey Constants::method(const CodeOwner& owner, std::string_view name,
                          std::span<const std::string> parameters) {
  return method_with_descriptor(owner, name, descriptor_of(parameters));
}

PoolKey Constants::class_of(const CodeOwner& owner) {
  const PoolKey build = owner.build_id.empty()
                            ? PoolKey::kNull
                            : builds_.intern(encode(PoolKey::kNull, symbol(owner.build_id)));
  const PoolKey file =
      owner.source_file.empty() ? PoolKey::kNull : source_files_.intern(encode(symbol(owner.source_file)));
  // A class that starts with '[' would be taken for an array.
  return classes_.intern(encode(build, symbol(replaced(owner.module, ";[", ",_")), file, 0));
}

PoolKey Constants::type(std::string_view name) {
  const std::string plain = replaced(name, ";", ",");
  return classes_.intern(
      encode(PoolKey::kNull, symbol(plain.starts_with('[') ? "_" + plain : plain), PoolKey::kNull, 0));
}

PoolKey Constants::method_with_descriptor(const CodeOwner& owner, std::string_view name,
                                          std::string_view descriptor) {
  const PoolKey type = class_of(owner);
  const PoolKey name_key = symbol(replaced(name_in_recording(owner.module, name), ";", ","));
  return methods_.intern(encode(type, name_key, symbol(descriptor), 0, owner.is_hidden));
}

void Constants::put_frame(std::string& frames, PoolKey method, int line, int32_t place, FrameType type) {
  put_value(frames, method);
  put_value(frames, line);
  put_value(frames, place);
  put_value(frames, PoolKey{static_cast<uint32_t>(type)});
}

PoolKey Constants::stack(bool truncated, size_t count, std::string_view frames) {
  scratch_.clear();
  put_value(scratch_, truncated);
  put_varint(scratch_, count);
  return stacks_.intern(scratch_ += frames);
}

std::array<ConstantPool*, 10> Constants::pools() {
  return {&frame_types_, &thread_states_, &symbols_, &builds_, &source_files_,
          &classes_,     &methods_,       &stacks_,  &groups_, &threads_};
}

void Constants::begin_chunk() {
  // They are most of a chunk, and a new key costs a stack next to nothing.
  stacks_.forget_all();
  for (ConstantPool* pool : pools()) pool->begin_chunk();
  uint32_t key = 0;
  for (const std::string_view name : {"Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel"}) {
    frame_types_.define(PoolKey{key++}, encode(name));
  }
  last_state_ = 0;
  runnable_at(0);
}

size_t Constants::unwritten_size() {
  size_t size = 0;
  for (const ConstantPool* pool : pools()) size += pool->unwritten_size();
  return size;
}

// An empty pool makes the JDK fail.
void Constants::write_unwritten(std::string& out, const std::function<uint64_t(TypeId)>& id_of) {
  const auto has_news = [](const ConstantPool* pool) { return pool->unwritten_size() > 0; };
  put_varint(out, static_cast<uint64_t>(std::ranges::count_if(pools(), has_news)));
  for (ConstantPool* pool : pools()) {
    if (!has_news(pool)) continue;
    put_varint(out, id_of ? id_of(pool->type()) : static_cast<uint32_t>(pool->type()));
    pool->write_unwritten(out);
  }
}

}  // namespace nfr::jfr
