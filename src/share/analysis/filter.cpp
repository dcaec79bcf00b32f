#include "analysis/filter.hpp"

#include <algorithm>

#include "analysis/saturating.hpp"
#include "analysis/well_known.hpp"
#include "utilities/text.hpp"

namespace nfr::analysis {
namespace {

using consumer::Datum;
using consumer::Value;

constexpr std::pair<Nanos, Nanos> kAlways[] = {{INT64_MIN, INT64_MAX}};

Nanos since_epoch(const std::optional<Filter::Time>& time, const consumer::Chunk& chunk, Nanos otherwise) {
  return time ? time->since_epoch(chunk.outline().recording_start) : otherwise;
}

// The id 0 picks what has neither an id nor a name.
bool is_picked(const std::vector<std::string>& patterns, std::string_view name, int64_t id) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return ((id != 0 || name.empty()) && parse_number<int64_t>(pattern) == id) ||
                  (!name.empty() && matches_glob(pattern, name));
         });
}

}  // namespace

Nanos Filter::Time::since_epoch(Nanos origin) const {
  return is_from_start ? saturating_add(origin, value) : value;
}

bool matches_frame(const std::string& pattern, const Function& function) {
  return matches_glob('*' + pattern + '*', function.name) || matches_glob(pattern, function.module);
}

ThreadNamer::ThreadNamer(const consumer::Chunk& chunk) {
  read_titles(chunk);
  const consumer::Type* information = chunk.metadata().find("jdk.JVMInformation");
  if (information == nullptr || chunk.tally(*information).count == 0 || is_own_recording(chunk)) return;
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    if (&type != information) return;
    const Datum event(chunk, type, body);
    const std::string command = event["javaArguments"].text(kMaxShownName);
    only_process_.process_name = base_name(command.substr(0, command.find(' ')));
    only_process_.process_id = event["pid"].integer();
  });
}

void ThreadNamer::read_titles(const consumer::Chunk& chunk) {
  const consumer::Type* listing = chunk.metadata().find("jdk.SystemProcess");
  if (listing == nullptr || listing->field("titleOf") == nullptr) return;
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    if (&type != listing) return;
    const Datum event(chunk, type, body);
    const std::string program = event["titleOf"].text(kMaxShownName);
    if (const auto id = parse_number<int64_t>(event["pid"].text(kMaxShownName)); id && !program.empty())
      titles_[{*id, program}] = event["commandLine"].text(kMaxShownName);
  });
}

ThreadIdentity ThreadNamer::identify(const Datum& thread) const {
  ThreadIdentity identity = only_process_;
  identity.name = thread_name(thread);
  identity.id = thread["osThreadId"].integer();
  if (const Datum pid = thread["osProcessId"]) {
    const std::string label = thread["group"]["name"].text(kMaxShownName);
    identity.process_name = label.substr(0, label.rfind(" (pid "));
    identity.process_id = pid.integer();
    if (const auto title = titles_.find({identity.process_id, identity.process_name}); title != titles_.end())
      identity.process_title = title->second;
    const Datum control_group = thread["group"]["parent"];
    identity.placement = {control_group["name"].text(kMaxShownName),
                          control_group["parent"]["name"].text(kMaxShownName)};
  }
  return identity;
}

ChunkFilter::ChunkFilter(const Filter& filter, const consumer::Chunk& chunk)
    : filter_(filter),
      chunk_(chunk),
      accepts_all_(filter.is_empty()),
      begin_(since_epoch(filter.begin, chunk, INT64_MIN)),
      end_(since_epoch(filter.end, chunk, INT64_MAX)),
      fields_(accepts_all_ ? 0 : chunk.metadata().types().size()),
      times_(kAlways),
      matches_(filter.includes.size() + filter.excludes.size()) {
  if (filter.picks_threads() || filter.picks_processes()) namer_.emplace(chunk);
  if (!matches_.empty()) decoder_.emplace(chunk, filter.shows_native);
}

bool ChunkFilter::judge(const consumer::Type& type, ByteSpan body, std::optional<Nanos> length) {
  auto& picker = fields_[chunk_.metadata().index_of(type)];
  if (!picker) picker = {&type, {"startTime", "duration", thread_field(type), "pid", "stackTrace"}};
  const auto [start, duration, thread, pid, stack] = picker->find(body);
  if (!length) length = chunk_.clock().span(static_cast<int64_t>(duration.number()));
  return accepts_thread(thread, pid) && accepts_time(start, *length) && accepts_stack(stack);
}

ChunkFilter::Times ChunkFilter::times_after(Nanos start) const {
  return {std::ranges::upper_bound(times_, start, {}, &std::pair<Nanos, Nanos>::second), times_.end()};
}

Nanos ChunkFilter::overlap(Nanos start, Nanos duration) const {
  const Nanos from = std::max(start, begin_);
  const Nanos to = std::min(saturating_add(start, duration), end_);
  Nanos sum = 0;
  for (const auto& [first, last] : times_after(from)) {
    if (std::max(first, from) >= to) break;
    sum += std::min(last, to) - std::max(first, from);
  }
  return sum;
}

Nanos ChunkFilter::first_moment(Nanos start) const {
  const Times times = times_after(std::max(start, begin_));
  return std::max({start, begin_, times.empty() ? start : times.front().first});
}

bool ChunkFilter::accepts_time(const Value& start, Nanos length) const {
  if (!filter_.begin && !filter_.end && !filter_.during) return true;
  if (start.field == nullptr) return false;
  const Nanos from = chunk_.clock().instant(static_cast<int64_t>(start.number()));
  return first_moment(from) < std::min(saturating_add(from, std::max<Nanos>(length, 1)), end_) &&
         !times_after(std::max(from, begin_)).empty();
}

ChunkFilter::Times ChunkFilter::times_of(const ThreadIdentity& identity) const {
  if (!is_picked(filter_.threads, identity.name, identity.id) ||
      !(is_picked(filter_.processes, identity.process_name, identity.process_id) ||
        is_picked(filter_.processes, identity.title_or_name(), identity.process_id)))
    return {};
  for (size_t part = 0; part < kPlacementPartCount; part++) {
    const auto matches = [&](const std::string& pattern) {
      return kPlacementParts[part].matches(identity.placement, pattern);
    };
    if (!filter_.places[part].empty() && std::ranges::none_of(filter_.places[part], matches)) return {};
  }
  if (filter_.hidden_threads && filter_.hidden_threads->contains(identity.key())) return {};
  if (!filter_.during) return kAlways;
  const auto found = filter_.during->find({identity.process_id, identity.id});
  return found != filter_.during->end() && identity.id != 0 ? Times(found->second) : Times();
}

bool ChunkFilter::accepts_thread(const Value& thread, const Value& pid) {
  if (!namer_) return true;
  if (thread.field == nullptr) {
    const Datum id(chunk_, pid);
    times_ = times_of({.process_id = parse_number<int64_t>(id.text(kMaxShownName)).value_or(id.integer())});
  } else if (!thread.field->is_pooled) {
    times_ = times_of(namer_->identify(Datum(chunk_, thread)));
  } else {
    const auto [entry, is_new] = threads_.try_emplace(thread.number());
    if (is_new) entry.value() = times_of(namer_->identify(Datum(chunk_, thread)));
    times_ = entry->second;
  }
  return !times_.empty();
}

bool ChunkFilter::accepts_stack(const Value& stack) {
  if (!decoder_) return true;
  if (stack.field == nullptr) return filter_.includes.empty();
  if (const auto known = stacks_.find(stack.number()); known != stacks_.end()) return known->second;

  std::vector<FunctionId> frames;
  if (const Result<bool> decoded = decoder_->decode(stack.number(), frames); !decoded)
    status_ = decoded.error();
  const std::vector<Function>& functions = decoder_->functions();
  bool is_accepted = true;
  for (size_t i = 0; i < matches_.size(); i++) {
    const bool is_include = i < filter_.includes.size();
    const std::string& pattern =
        is_include ? filter_.includes[i] : filter_.excludes[i - filter_.includes.size()];
    std::vector<bool>& matches = matches_[i];
    while (matches.size() < functions.size())
      matches.push_back(matches_frame(pattern, functions[matches.size()]));
    is_accepted &=
        std::ranges::any_of(frames, [&](FunctionId id) { return bool(matches[id]); }) == is_include;
  }
  return stacks_[stack.number()] = is_accepted;
}

}  // namespace nfr::analysis
