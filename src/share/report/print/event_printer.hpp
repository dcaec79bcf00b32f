#pragma once

#include "analysis/filter.hpp"
#include "analysis/selection.hpp"
#include "jfr/consumer/recording.hpp"
#include "report/print/carried_fields.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

class EventFormat;

struct PrintOptions {
  enum class Style { kText, kExactText, kJson, kXml };

  Style style = Style::kText;
  analysis::TypeSelection types;
  analysis::Filter filter;
  size_t stack_depth = 5;
};

// Writes events as the JDK's `jfr print` does: chunk by chunk, in the order in which they ended.
class EventPrinter {
 public:
  EventPrinter(PrintOptions options, TextSink sink);
  ~EventPrinter();

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);
  void finish();
  // Whether any chunk declared a type that the options pick.
  bool knows_types() const { return knows_types_; }

 private:
  struct Event;

  Status print(const consumer::Chunk& chunk, std::span<const Event> events);

  const PrintOptions options_;
  const TextSink sink_;
  std::string out_;
  const std::unique_ptr<EventFormat> format_;
  CarriedFields carried_;
  bool is_first_ = true;
  bool knows_types_ = false;
  // Written for events that then proved to be beyond the limits.
  uint64_t wasted_bytes_ = 0;
};

}  // namespace nfr::report
