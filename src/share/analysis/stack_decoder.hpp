#pragma once

#include "analysis/function_table.hpp"
#include "jfr/consumer/code_addresses.hpp"

namespace nfr::analysis {

// Only nfr declares this event.
inline bool is_own_recording(const consumer::Chunk& chunk) {
  return chunk.metadata().find("nfr.UnsampledCPU") != nullptr;
}

// Turns the stack traces of one chunk into named functions.
class StackDecoder {
 public:
  // Without `shows_native`, a stack with an interpreted frame loses those of the interpreter itself.
  explicit StackDecoder(const consumer::Chunk& chunk, bool shows_native = true);

  bool has_interpreters() const { return has_interpreters_; }

  // Null if the chunk declares none.
  const consumer::Type* stack_type() const { return stack_type_; }
  // Appends the frames, leaf first, as places in functions(). An undefined key has none. Gives whether the
  // stack is truncated. `details` grows in step with `frames`.
  Result<bool> decode(uint64_t key, std::vector<FunctionId>& frames,
                      std::vector<FrameDetail>* details = nullptr);
  // How many frames that will append at most.
  size_t depth_of(uint64_t key) const;
  // The placeholders, and then the functions so far. One function may be there twice.
  std::vector<Function>& functions() { return functions_; }
  // Of a place in functions().
  FrameSource source_of(FunctionId function);
  // Whether it is one of an interpreter's own.
  bool is_hidden(FunctionId function) const { return is_hidden_[function]; }
  // Appends those of the frames that decode() has just appended, in their modules' files: 0 for an inlined
  // one, and where it is not recorded.
  void decode_addresses(uint64_t key, uint64_t leaf_place, const consumer::CodeAddresses& known,
                        std::vector<uint64_t>& addresses);

 private:
  // What a frame's type says about its method's names.
  enum class Naming : uint8_t {
    kJvm,
    kJvmInlined,
    kNative,
    kNativeInlined,
    kKernel,
    kInterpreted,
    kGenerated,
    kCount
  };

  // A method's key and a frame type's, as their bytes in the file, and what they come to.
  struct Recent {
    uint64_t bytes = UINT64_MAX;
    FunctionId function = 0;
    bool is_inlined = false;
  };

  static bool is_inlined(Naming naming) {
    return naming == Naming::kJvmInlined || naming == Naming::kNativeInlined;
  }
  size_t decode_quickly(ByteReader& in, size_t count, FunctionId* frames, FrameDetail* details);
  Recent recall(uint64_t bytes, const uint8_t* frame);
  void drop_hidden(size_t first, bool is_truncated, std::vector<FunctionId>& frames,
                   std::vector<FrameDetail>* details);
  std::string name_in(const consumer::Value& holder);
  Naming naming_of(const consumer::Value& frame_type);
  Naming naming_of_key(uint64_t key);
  FunctionId function_of_key(uint64_t key, Naming naming);
  FunctionId name_method(ByteSpan method, Naming naming);
  std::string_view text_of(const consumer::Value& value);
  bool spend(size_t bytes);

  const consumer::ConstantPools& constants_;
  const uint8_t* const chunk_end_;
  const consumer::Type* stack_type_;
  const bool all_native_;
  const bool shows_native_;
  bool has_interpreters_ = false;
  const consumer::FieldPicker<2> stack_fields_;
  const consumer::FieldPicker<3> frame_fields_;
  const consumer::FieldPicker<3> method_fields_;
  const consumer::FieldPicker<3> class_fields_;
  // Empty unless frames have the layout that all writers use. Its size is a power of two.
  std::vector<Recent> recent_;
  // By key. Writers number their few frame types from 0.
  std::array<std::optional<Naming>, 16> namings_;
  std::array<consumer::KeyMap<FunctionId>, static_cast<size_t>(Naming::kCount)> methods_;
  std::vector<Function> functions_ = FunctionTable::placeholders();
  // Beside functions_: the fields of each one's class.
  std::vector<ByteSpan> owners_{functions_.size()};
  std::vector<bool> is_hidden_ = std::vector<bool>(functions_.size());
  // Which frames of the last stack were dropped. Empty if none was.
  std::vector<bool> dropped_;
  // The bytes that naming may still read. Many small constants can refer to a single huge one.
  int64_t budget_;
  std::string storage_;
};

}  // namespace nfr::analysis
