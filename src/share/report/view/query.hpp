#pragma once

#include "report/view/view.hpp"

namespace nfr::report {

// A view that is only a description: which events, how they are grouped, and what each column makes of a
// group.
struct Query {
  // kLifetime is the range, unless the latest event is a thread's start.
  enum class Aggregate {
    kLast,
    kMin,
    kMax,
    kAverage,
    kCount,
    kRange,
    kLifetime,
    kSum,
    kShareOfSum,
    kP90,
    kDistinct
  };
  enum class Shape { kTable, kForm };
  enum class Order { kAscending, kDescending };

  // A path is field names between dots; "a|b" takes the first that is not absent or empty. Three are not
  // fields: #name and #label of the event's type, and #subject, the label of the type whose id is in the
  // field `id`.
  struct Column {
    std::string_view heading;
    std::string_view path;
    Aggregate aggregate = Aggregate::kLast;
    // Takes only the events of this type, or "name=VALUE" only those whose field `name` has that value.
    std::string_view only = "";
  };

  std::string_view name;
  std::string_view title;
  // As for choose_types, or "*" for all.
  std::string_view events;
  Shape shape;
  // Paths between commas. Without any, a table has a row an event.
  std::string_view group_by;
  std::vector<Column> columns;
  size_t order_by = 0;
  Order order = Order::kAscending;
  // 0 for all.
  size_t rows = 0;
};

std::span<const Query> queries();

std::unique_ptr<View> make_query_view(const Query& query, const ViewOptions& options);

}  // namespace nfr::report
