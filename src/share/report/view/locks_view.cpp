#include <fmt/format.h>

#include "report/lock_text.hpp"
#include "report/name_fitting.hpp"
#include "report/site_text.hpp"
#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "report/view/resource_views.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

class LocksView final : public ResourceView {
 public:
  explicit LocksView(const ViewOptions& options)
      : ResourceView("locks", "Locks", options), locks_(options.filter) {}

 private:
  using Lock = analysis::Locks::Lock;
  using Party = analysis::Locks::Party;
  static constexpr size_t kRows = 10;
  static constexpr size_t kDetailed = 3;

  Status add(const consumer::Chunk& chunk) override { return locks_.add(chunk); }

  std::string parties_table(std::span<const Party> parties, std::string_view heading) const {
    constexpr size_t kNumbersWidth = 18;
    double all = 0;
    for (const Party& party : parties) all += static_cast<double>(party.time);
    std::vector<FunctionRow> rows;
    for (const Party& party : parties.first(options().rows_of(parties.size(), kDetailed))) {
      const std::string threads = describe_threads(party.threads);
      const analysis::StackStore& stacks = locks_.stacks();
      rows.push_back({{format_duration(party.time), format_share(static_cast<double>(party.time), all)},
                      {party.place ? describe_frames(stacks, stacks.frames_of(party.place->site),
                                                     options().width - kNumbersWidth)
                                   : threads},
                      party.place ? "on " + threads : ""});
    }
    return format_function_rows({"  Waited", "     %"}, rows, options().width, heading) +
           more_rows(rows.size(), parties.size(), "place");
  }

  std::string details_of(const Lock& lock) const {
    const std::string process = printable(lock.process.process_label());
    return fmt::format(
        "\n{}, at {:#x}{}\n{}{}", fit_name(name_of_lock(locks_, lock), options().width / 2), lock.address,
        process.empty() ? "" : " of " + process, parties_table(lock.waiters, "Waiting in"),
        lock.holders.empty() ? "Who held it was not recorded.\n"
                             : parties_table(lock.holders, lock.holders[0].place ? "Held until" : "Held by"));
  }

  std::string tables() const override {
    const std::vector<Lock> locks = locks_.ranked();
    const size_t shown = options().rows_of(locks.size(), kRows);
    std::vector<FunctionRow> rows;
    for (const Lock& lock : std::span(locks).first(shown)) {
      rows.push_back(
          {{format_duration(lock.waited),
            format_share(static_cast<double>(lock.waited), static_cast<double>(profile().samples)),
            format_count(lock.events),
            lock.longest > 0 ? format_duration(lock.longest) : '<' + format_duration(locks_.threshold()),
            format_count(lock.threads)},
           {name_of_lock(locks_, lock), lock.process.process_label()}});
    }
    std::string text = format_function_rows({"  Waited", "     %", "Events", "Longest", "Threads"}, rows,
                                            options().width, "Lock", "Process") +
                       more_rows(shown, locks.size(), "lock");
    for (const Lock& lock : std::span(locks).first(options().rows_of(shown, kDetailed)))
      text += details_of(lock);
    return text;
  }

  std::string notes() const override {
    std::string text = describe_unproven(locks_);
    if (profile().samples == 0) return text;
    if (locks_.threshold() > 0)
      text += fmt::format("Waits under {0} are sampled: an event stands for {0} of them.\n",
                          format_duration(locks_.threshold()));
    if (profile().is_own && (options().filter.picks_threads() || options().filter.picks_stacks()))
      text += "The filters pick the waiters. The holders are those of all waits for the lock.\n";
    return text;
  }

  void write_parties(std::string_view key, std::span<const Party> parties, Json& json) const {
    json.key(key).open('[');
    for (const Party& party : parties) {
      json.open('{').member("waited_ns", party.time).key("threads").open('[');
      for (const analysis::ThreadIdentity& thread : party.threads)
        json.open('{').member("name", thread.name).member("id", thread.id).close('}');
      json.close(']');
      if (party.place) write_site(locks_.stacks(), party.place->site, party.place->stack, json);
      json.close('}');
    }
    json.close(']');
  }

  void write_rows(Json& json) const override {
    json.member("threshold_ns", locks_.threshold())
        .member("unproven_ns", locks_.unproven())
        .key("rows")
        .open('[');
    const std::vector<Lock> locks = locks_.ranked();
    for (const Lock& lock : std::span(locks).first(options().rows_of(locks.size(), kRows))) {
      json.open('{')
          .member("lock", name_of_lock(locks_, lock))
          .member("class", lock.name)
          .member("address", lock.address);
      json.member("pid", lock.process.process_id).member("program", lock.process.process_name);
      json.member("waited_ns", lock.waited)
          .member("events", lock.events)
          .member("threads", lock.threads)
          .key("longest_ns");
      lock.longest > 0 ? json.value(lock.longest) : json.raw("null");
      write_parties("waiters", lock.waiters, json);
      write_parties("holders", lock.holders, json);
      json.close('}');
    }
    json.close(']');
  }

  analysis::Locks locks_;
};

}  // namespace

std::unique_ptr<View> make_locks_view(const ViewOptions& options) {
  return std::make_unique<LocksView>(options);
}

}  // namespace nfr::report
