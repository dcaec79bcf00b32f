#include "report/view/event_tables.hpp"

#include <fmt/format.h>

#include "analysis/selection.hpp"
#include "report/view/table.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

using consumer::Datum;
using consumer::Field;
using consumer::Type;

// Its own fields get a column each.
bool is_spread(const Field& field) {
  return field.encoding == consumer::Encoding::kStruct && !field.is_array && !field.type->is_simple &&
         field.type->fields.size() <= 16;
}

std::vector<Table::Column> columns_of_event(const Type& type) {
  std::vector<Table::Column> columns;
  for (const Field& field : type.fields) {
    if (!is_spread(field)) {
      columns.push_back(
          {std::string(field.name == "startTime" ? "Time" : field.label), std::string(field.name)});
      continue;
    }
    for (const Field& inner : field.type->fields) {
      columns.push_back(
          {fmt::format("{} : {}", field.label, inner.label), fmt::format("{}.{}", field.name, inner.name)});
    }
  }
  return columns;
}

class EventTables final : public View {
 public:
  EventTables(std::string_view names, ViewOptions options) : names_(names), options_(std::move(options)) {}

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    return consumer::Merge([this, &chunk] { return add(chunk); });
  }

  Status write(const TextSink& sink) override {
    if (tables_.empty()) {
      std::vector<std::string_view> known = view_names();
      known.insert(known.end(), other_names_.begin(), other_names_.end());
      return Error{
          fmt::format("'{}' is neither a view nor an event type of the recording{}.\n"
                      "`nfr help view` lists the views, and `nfr view types FILE` the types",
                      names_, suggestion(names_, known))};
    }
    // The shape of the JSON follows from the request alone.
    const bool is_list = names_.find_first_of("*?,") != std::string::npos;
    std::vector<Table*> shown;
    for (auto& [layout, table] : tables_) {
      if (table.rows() > 0) shown.push_back(&table);
    }
    if (shown.empty() && !is_list) shown.push_back(&tables_.begin()->second);
    if (shown.empty() && !options_.json)
      sink(fmt::format("\nNo events found for '{}'.\n", printable(names_)));
    const bool has_brackets = options_.json && (is_list || shown.size() > 1);
    if (has_brackets) sink("[");
    for (Table* table : shown) {
      if (has_brackets && table != shown.front()) sink(",");
      table->write(sink, coverage_);
    }
    if (has_brackets) sink("]\n");
    return {};
  }

 private:
  // Two runs may give one name to types with different fields.
  Table& table_of(const Type& type) {
    std::vector<Table::Column> columns = columns_of_event(type);
    std::string layout(type.name);
    for (const Table::Column& column : columns) layout += '\0' + column.key;
    const Table::Title title{std::string(type.name), std::string(type.label), std::string(type.name)};
    return tables_.try_emplace(layout, title, std::move(columns), options_).first->second;
  }

  Status add(const consumer::Chunk& chunk) {
    coverage_.add(chunk, options_.filter);
    std::vector<Table*> tables;
    for (const Type& type : chunk.metadata().types()) {
      const bool is_picked = type.is_event && analysis::is_named(type, names_);
      if (is_picked && (tables_.empty() || chunk.tally(type).count > 0)) {
        tables.push_back(&table_of(type));
        continue;
      }
      tables.push_back(nullptr);
      if (type.is_event && tables_.empty()) other_names_.emplace(type.simple_name());
    }
    analysis::ChunkFilter filter(options_.filter, chunk);
    chunk.for_each_event([&](const Type& type, ByteSpan body) {
      Table* table = tables[chunk.metadata().index_of(type)];
      if (table == nullptr || !filter.accepts(type, body)) return;
      if (options_.rows_of(table->rows() + 1, 0) == table->rows()) return table->leave_out(1);
      Datum::Cursor parts = Datum(chunk, type, body).parts();
      for (Datum part; parts.next(part);) {
        if (!is_spread(*part.field())) {
          table->add(analysis::Cell::of(part));
          continue;
        }
        for (const Field& inner : part.field()->type->fields)
          table->add(analysis::Cell::of(part[inner.name]));
      }
    });
    return filter.status();
  }

  const std::string names_;
  const ViewOptions options_;
  std::map<std::string, Table> tables_;
  std::set<std::string> other_names_;
  analysis::Coverage coverage_;
};

}  // namespace

std::unique_ptr<View> make_event_tables(std::string_view names, const ViewOptions& options) {
  return std::make_unique<EventTables>(names, options);
}

}  // namespace nfr::report
