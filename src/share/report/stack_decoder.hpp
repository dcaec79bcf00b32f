#pragma once

#include "jfr/consumer/constant_pools.hpp"
#include "report/function_table.hpp"

namespace nfr::report {

struct Stack {
  // Leaf first.
  std::vector<FunctionId> frames;
  bool truncated = false;
};

// Turns the stack traces of one chunk into named functions.
class StackDecoder {
 public:
  // With `all_native`, no frame is taken for JVM code, whatever its type.
  StackDecoder(const consumer::Chunk& chunk, const consumer::ConstantPools& constants,
               const consumer::Type* stack_type, bool all_native, FunctionTable& functions);

  // An undefined key gives no frames.
  Status decode(uint64_t key, Stack& stack);

 private:
  bool is_native(const consumer::Value& frame_type);
  FunctionId function_of(const consumer::Value& method, bool native);
  FunctionId name_method(const consumer::Value& method, bool native);
  std::string_view text_of(const consumer::Value& value);
  bool spend(size_t bytes);

  const consumer::ConstantPools& constants_;
  const consumer::Type* stack_type_;
  const bool all_native_;
  FunctionTable& functions_;
  const consumer::FieldPicker<2> stack_fields_;
  const consumer::FieldPicker<2> frame_fields_;
  const consumer::FieldPicker<2> method_fields_;
  const consumer::FieldPicker<1> class_fields_;
  consumer::KeyMap<bool> native_frame_types_;
  consumer::KeyMap<FunctionId> native_methods_;
  consumer::KeyMap<FunctionId> jvm_methods_;
  // The bytes that naming may still read. Many small constants can refer to a single huge one.
  int64_t budget_;
  Function function_;
  std::string storage_;
};

}  // namespace nfr::report
