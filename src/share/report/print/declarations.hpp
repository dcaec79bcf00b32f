#pragma once

#include <map>
#include <tuple>

#include "analysis/selection.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

// A recording's types, written as the JDK's `jfr metadata` writes them: like Java classes.
class Declarations {
 public:
  // Unless it is empty, it leaves only events.
  explicit Declarations(analysis::TypeSelection selection) : selection_(std::move(selection)) {}

  Status add(const consumer::Metadata& metadata);
  bool is_empty() const { return texts_.empty(); }
  void write(const TextSink& sink) const;

 private:
  // Kind of type, package and name.
  using Order = std::tuple<int, std::string, std::string>;

  const analysis::TypeSelection selection_;
  // Of two types of one name, the first.
  std::map<Order, std::string> texts_;
};

}  // namespace nfr::report
