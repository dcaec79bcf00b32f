#include "analysis/span_choice.hpp"

#include <fmt/format.h>

#include "utilities/text.hpp"

namespace nfr::analysis {

SpanChoice::SpanChoice(const std::string& types, std::vector<Condition> conditions, Nanos least)
    : types_(types),
      conditions_(std::move(conditions)),
      reader_({.types = types, .describe = [this](const consumer::Datum& event) { return judge(event); }},
              [this, least](const Span& span) {
                if (span.duration < least) return;
                times_.resize(std::max<size_t>(times_.size(), span.thread + 1));
                times_[span.thread].emplace_back(span.start, span.end());
                chosen_++;
              }) {}

std::optional<std::string> SpanChoice::judge(const consumer::Datum& event) const {
  const bool meets_all = std::ranges::all_of(conditions_, [&](const Condition& condition) {
    const consumer::Datum value = event[condition.field];
    return value &&
           (text_of_field(value) == condition.value || matches_glob(condition.value, text_of_field(value)));
  });
  return meets_all ? std::optional(std::string()) : std::nullopt;
}

Result<consumer::Merge> SpanChoice::read(const consumer::Chunk& chunk) {
  return consumer::both(consumer::visitor_of(reader_),
                        consumer::in_order([this](const consumer::Chunk& same) {
                          for (const consumer::Type& type : same.metadata().types()) {
                            if (std::ranges::none_of(reader_.types(), [&](const SpanReader::Type& wanted) {
                                  return type.name.starts_with(wanted.name);
                                }))
                              continue;
                            for (const consumer::Field& field : own_fields(type))
                              field_names_.emplace(field.name);
                          }
                          return Status();
                        }))(chunk);
}

Result<std::shared_ptr<const Stretches>> SpanChoice::stretches() {
  const auto views = [](const std::set<std::string>& names) {
    return std::vector<std::string_view>(names.begin(), names.end());
  };
  if (reader_.types().empty())
    return Error{fmt::format("the recording has no event '{}' with a duration{}", types_,
                             suggestion(types_, views(reader_.known_names())))};
  for (const Condition& condition : conditions_) {
    if (!field_names_.contains(condition.field))
      return Error{fmt::format("{} has no field '{}'. It has: {}", types_, condition.field,
                               join(views(field_names_), ", "))};
  }
  auto all = std::make_shared<Stretches>();
  for (size_t thread = 0; thread < times_.size(); thread++) {
    const ThreadIdentity& identity = reader_.threads()[thread];
    std::vector<std::pair<Nanos, Nanos>>& joined = (*all)[{identity.process_id, identity.id}];
    std::sort(times_[thread].begin(), times_[thread].end());
    for (const auto& [start, end] : times_[thread]) {
      if (!joined.empty() && start <= joined.back().second) {
        joined.back().second = std::max(joined.back().second, end);
      } else if (start < end) {
        joined.emplace_back(start, end);
      }
    }
  }
  return std::shared_ptr<const Stretches>(all);
}

}  // namespace nfr::analysis
