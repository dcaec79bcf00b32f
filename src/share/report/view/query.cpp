#include "report/view/query.hpp"

#include <fmt/format.h>

#include "analysis/percentile.hpp"
#include "analysis/saturating.hpp"
#include "analysis/selection.hpp"
#include "report/totals.hpp"
#include "report/view/table.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

using consumer::Chunk;
using consumer::Datum;
using consumer::Type;
using Aggregate = Query::Aggregate;

// Without splitting into a list, since this runs for every event.
std::string_view next_word(std::string_view& rest, char separator) {
  const std::string_view word = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  return word;
}

analysis::Cell cell_at(const Chunk& chunk, const Datum& event, std::string_view choices) {
  if (choices == "#name") return analysis::Cell::of_text(std::string(event.type()->name));
  if (choices == "#label") return analysis::Cell::of_text(std::string(event.type()->label));
  if (choices == "#subject") {
    const Type* subject = chunk.metadata().find(static_cast<uint64_t>(event["id"].integer()));
    return subject != nullptr ? analysis::Cell::of_text(std::string(subject->label))
                              : analysis::Cell::of(event["id"]);
  }
  while (!choices.empty()) {
    Datum datum = event;
    for (std::string_view path = next_word(choices, '|'); !path.empty();) datum = datum[next_word(path, '.')];
    // One event has its process id as a text.
    const bool is_pid = datum.kind() == Datum::Kind::kString && datum.field()->name == "pid";
    if (const auto pid = is_pid ? parse_number<int64_t>(datum.text(20)) : std::nullopt)
      return {.kind = analysis::Cell::Kind::kId, .integer = *pid};
    const bool gives_way = !choices.empty() && datum.kind() == Datum::Kind::kString && datum.text(1).empty();
    if (datum && !gives_way) return analysis::Cell::of(datum);
  }
  return {};
}

struct Accumulator {
  analysis::Cell last, least, most;
  int64_t count = 0;
  int64_t sum = 0;
  double real_sum = 0;
  Nanos last_time = INT64_MIN;
  // A thread that runs another program ends and starts again.
  bool ends_with_start = false;
  std::vector<int64_t> values;
  std::set<analysis::Cell> distinct;

  void add(analysis::Cell cell, Aggregate aggregate, Nanos time, const Type& type) {
    count++;
    sum = analysis::saturating_add(sum, cell.integer);
    real_sum += cell.number();
    if (aggregate == Aggregate::kMin || aggregate == Aggregate::kMax || aggregate == Aggregate::kRange ||
        aggregate == Aggregate::kLifetime) {
      if (count == 1 || cell < least) least = cell;
      if (count == 1 || most < cell) most = cell;
    }
    if (aggregate == Aggregate::kP90) values.push_back(cell.integer);
    if (aggregate == Aggregate::kDistinct) distinct.insert(cell);
    if (time < last_time) return;
    last_time = time;
    last = std::move(cell);
    ends_with_start = aggregate == Aggregate::kLifetime && type.name == "jdk.ThreadStart";
  }

  analysis::Cell result(Aggregate aggregate, double sum_of_all) const {
    if (aggregate == Aggregate::kCount) return analysis::Cell::of_count(count);
    if (count == 0) return {};
    const double mean = real_sum / static_cast<double>(count);
    switch (aggregate) {
      case Aggregate::kMin: return least;
      case Aggregate::kMax: return most;
      case Aggregate::kSum: return {last.kind, last.unit, sum, real_sum};
      case Aggregate::kAverage:
        return {last.kind, last.unit, last.kind == analysis::Cell::Kind::kReal ? 0 : sum / count, mean};
      case Aggregate::kDistinct: return analysis::Cell::of_count(std::ssize(distinct));
      case Aggregate::kP90: {
        std::vector<int64_t> ascending = values;
        std::ranges::sort(ascending);
        return {last.kind, last.unit, analysis::percentile_of(ascending, 0.9)};
      }
      case Aggregate::kShareOfSum:
        return {analysis::Cell::Kind::kReal, consumer::Unit::kShare, 0,
                sum_of_all > 0 ? real_sum / sum_of_all : 0};
      case Aggregate::kRange:
      case Aggregate::kLifetime:
        if (count == 1 || ends_with_start) return {};
        return {.kind = analysis::Cell::Kind::kTimespan,
                .integer = consumer::wrapping_subtract(most.integer, least.integer)};
      default: return last;
    }
  }
};

std::string key_of_heading(std::string_view heading) {
  const std::string lower = lowercase(heading);
  return join(split(lower, " ()"), "_");
}

class QueryView final : public View {
 public:
  QueryView(const Query& query, ViewOptions options) : query_(query), options_(std::move(options)) {}

  Result<consumer::Merge> read(const Chunk& chunk) override {
    return consumer::Merge([this, &chunk] { return add(chunk); });
  }

  Status write(const TextSink& sink) override {
    std::vector<std::vector<analysis::Cell>> rows = results();
    std::ranges::stable_sort(rows, [this](const auto& left, const auto& right) {
      const size_t by = query_.order_by;
      return query_.order == Query::Order::kAscending ? left[by] < right[by] : right[by] < left[by];
    });
    std::vector<Table::Column> columns;
    std::string source = std::string(query_.events == "*" ? "all events" : query_.events) + ':';
    for (const Query::Column& column : query_.columns) {
      columns.push_back({std::string(column.heading), key_of_heading(column.heading)});
      source += fmt::format(" {}", column.path);
    }
    Table table({std::string(query_.name), std::string(query_.title), source}, std::move(columns), options_,
                query_.shape == Query::Shape::kForm);
    const size_t shown = options_.rows_of(rows.size(), query_.rows);
    for (const std::vector<analysis::Cell>& row : std::span(rows).first(shown)) {
      for (size_t i = 0; i < row.size(); i++) table.add(row[i], is_pivot(query_.columns[i]) ? "" : "N/A");
    }
    table.leave_out(rows.size() - shown);
    table.write(sink, coverage_, describe_unseen(unseen_allocators_));
    return {};
  }

 private:
  using Group = std::vector<Accumulator>;

  static constexpr std::string_view kPivotPrefix = "name=";
  static bool is_pivot(const Query::Column& column) { return column.only.starts_with(kPivotPrefix); }

  Status add(const Chunk& chunk) {
    coverage_.add(chunk, options_.filter);
    if (query_.events == analysis::kAllocationEvents)
      analysis::find_heap_problems(chunk, options_.filter, unseen_allocators_);
    const std::vector<const Type*> types = analysis::choose_types(chunk, query_.events);
    if (types.empty() && query_.events != "*") return {};
    analysis::ChunkFilter filter(options_.filter, chunk);
    chunk.for_each_event([&](const Type& type, ByteSpan body) {
      const bool is_picked = types.empty() || std::ranges::find(types, &type) != types.end();
      if (is_picked && filter.accepts(type, body)) add(chunk, Datum(chunk, type, body));
    });
    return filter.status();
  }

  Group& group_of(const Chunk& chunk, const Datum& event) {
    if (query_.group_by.empty() && query_.shape == Query::Shape::kTable)
      return groups_.emplace_back(query_.columns.size());
    key_.clear();
    for (std::string_view paths = query_.group_by; !paths.empty();) {
      const analysis::Cell cell = cell_at(chunk, event, next_word(paths, ','));
      put_varint(key_.append(cell.text) += '\0', static_cast<uint64_t>(cell.integer));
    }
    const auto [place, is_new] = places_.try_emplace(key_, groups_.size());
    return is_new ? groups_.emplace_back(query_.columns.size()) : groups_[place->second];
  }

  void add(const Chunk& chunk, const Datum& event) {
    Group& group = group_of(chunk, event);
    const Nanos time = event["startTime"].time().in_nanos();
    for (size_t i = 0; i < group.size(); i++) {
      const Query::Column& column = query_.columns[i];
      const bool is_taken =
          is_pivot(column) ? event["name"].text(column.only.size()) == column.only.substr(kPivotPrefix.size())
                           : event.type()->name.ends_with(column.only);
      if (!is_taken) continue;
      if (analysis::Cell cell = cell_at(chunk, event, column.path))
        group[i].add(std::move(cell), column.aggregate, time, *event.type());
    }
  }

  std::vector<std::vector<analysis::Cell>> results() const {
    std::vector<std::vector<analysis::Cell>> rows(groups_.size());
    for (size_t i = 0; i < query_.columns.size(); i++) {
      double sum = 0;
      for (const Group& group : groups_) sum += group[i].real_sum;
      for (size_t row = 0; row < rows.size(); row++)
        rows[row].push_back(groups_[row][i].result(query_.columns[i].aggregate, sum));
    }
    return rows;
  }

  const Query& query_;
  const ViewOptions options_;
  std::vector<Group> groups_;
  std::map<std::string, size_t> places_;
  std::string key_;
  analysis::Coverage coverage_;
  analysis::HeapProblems unseen_allocators_;
};

}  // namespace

std::unique_ptr<View> make_query_view(const Query& query, const ViewOptions& options) {
  return std::make_unique<QueryView>(query, options);
}

}  // namespace nfr::report
