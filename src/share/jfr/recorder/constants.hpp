#pragma once

#include <array>
#include <functional>
#include <span>

#include "jfr/metadata/events.hpp"
#include "runtime/ids.hpp"
#include "utilities/hash_map.hpp"
#include "utilities/placement.hpp"

namespace nfr::jfr {

// Converters know these by number.
enum class FrameType : uint8_t { kInterpreted, kJitCompiled, kInlined, kNative, kCpp, kKernel };

// The constants of one type. A key never changes its meaning, because readers carry keys from one chunk to
// the next; yet every chunk repeats the constants that it uses, because readers may start anywhere.
class ConstantPool {
 public:
  explicit ConstantPool(TypeId type) : type_(type) {}

  PoolKey intern(std::string_view encoded);
  // For a key that is fixed by convention.
  void define(PoolKey key, std::string_view encoded);

  // Forgets the constants that the last chunk did not use, so memory follows the chunk's size.
  void begin_chunk();
  void forget_all() { entries_ = decltype(entries_)(); }
  size_t unwritten_size() const { return unwritten_.size(); }
  TypeId type() const { return type_; }
  // Their count, and then the constants.
  void write_unwritten(std::string& out);

 private:
  struct Entry {
    PoolKey key;
    bool in_this_chunk;
  };

  TypeId type_;
  // It keeps the hashes, or growing would read every stack again.
  tsl::robin_map<std::string, Entry, MixingHash, std::equal_to<>,
                 std::allocator<std::pair<std::string, Entry>>, true>
      entries_;
  uint32_t last_key_ = 0;
  std::string unwritten_;
  size_t unwritten_count_ = 0;
};

// What a frame's class stands for. Other readers hard-code its layout, so the build id is the name of its
// loader, and the source file that of its package.
struct CodeOwner {
  std::string_view module;
  // Each is empty if it is unknown.
  std::string_view build_id;
  std::string_view source_file;
  // The function is an interpreter's own, which readers leave out between interpreted ones.
  bool is_hidden = false;
};

// A key is good for the chunk in which it was asked for.
class Constants {
 public:
  // The state of a CPU sample. All are runnable, and the key is the place of the sample's first frame, plus
  // one.
  PoolKey runnable_at(int32_t leaf_place);
  PoolKey symbol(std::string_view text);
  // Its parent is the control group, and that one's parent the pod.
  PoolKey process(std::string_view name, ProcessId id, const Placement* placement = nullptr);
  PoolKey thread(std::string_view name, ThreadId id, PoolKey process, ProcessId process_id);
  // For the field of an event that holds a class.
  PoolKey type(std::string_view name);
  PoolKey method(const CodeOwner& owner, std::string_view name, std::span<const std::string> parameters);
  PoolKey method_with_descriptor(const CodeOwner& owner, std::string_view name, std::string_view descriptor);
  // `frames` is `count` calls of put_frame, leaf first.
  PoolKey stack(bool truncated, size_t count, std::string_view frames);
  static void put_frame(std::string& frames, PoolKey method, int line, int32_t place, FrameType type);

  void begin_chunk();
  size_t unwritten_size();
  // The pools of a checkpoint: their count, and what each has gained since the last.
  // `id_of` is for a file that numbers its types differently.
  void write_unwritten(std::string& out, const std::function<uint64_t(TypeId)>& id_of = nullptr);

 private:
  PoolKey class_of(const CodeOwner& owner);
  std::array<ConstantPool*, 10> pools();

  ConstantPool symbols_{TypeId::kSymbol};
  ConstantPool builds_{TypeId::kClassLoader};
  ConstantPool source_files_{TypeId::kPackage};
  ConstantPool classes_{TypeId::kClass};
  ConstantPool methods_{TypeId::kMethod};
  ConstantPool stacks_{TypeId::kStackTrace};
  ConstantPool groups_{TypeId::kThreadGroup};
  ConstantPool threads_{TypeId::kThread};
  ConstantPool frame_types_{TypeId::kFrameType};
  ConstantPool thread_states_{TypeId::kThreadState};
  uint32_t last_state_ = 0;
  std::string scratch_;
};

}  // namespace nfr::jfr
