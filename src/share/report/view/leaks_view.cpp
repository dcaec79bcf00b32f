#include <fmt/format.h>

#include "analysis/leaks.hpp"
#include "report/site_text.hpp"
#include "report/view/function_rows.hpp"
#include "report/view/resource_views.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

class LeaksView final : public ResourceView {
 public:
  explicit LeaksView(const ViewOptions& options) : ResourceView("leaks", "Leaks", options) {}

 private:
  static constexpr size_t kRows = 15;

  Status add(const consumer::Chunk&) override { return {}; }

  std::string callers_of(const analysis::HeapSite& site, bool names_process) const {
    constexpr size_t kNumbersWidth = 56;
    const analysis::StackStore& stacks = profile().heap->stacks();
    const std::span<const analysis::Frame> callers = stacks.frames_of(site.site).subspan(1);
    std::string text;
    if (names_process) {
      text =
          printable(site.program) +
          (site.process_ids.size() == 1 ? fmt::format(" (pid {})", site.process_ids[0])
                                        : fmt::format(" ({})", count_of(site.process_ids.size(), "process")));
    }
    if (callers.empty()) return text;
    const size_t room = options().width - std::min(options().width / 2, kNumbersWidth + text.size());
    return text + (text.empty() ? "← " : " ← ") + describe_frames(stacks, callers, room);
  }

  std::string tables() const override {
    const analysis::LiveHeap& heap = *profile().heap;
    const std::vector<analysis::HeapSite> sites = analysis::rank_by_growth(heap);
    std::vector<FunctionRow> rows;
    for (const analysis::HeapSite& site : std::span(sites).first(options().rows_of(sites.size(), kRows))) {
      const analysis::Frame& frame = heap.stacks().frames_of(site.site)[0];
      const auto growth =
          static_cast<uint64_t>(consumer::to_integer(std::ceil(site.growth.bytes_per_second)));
      rows.push_back({{growth > 0 ? format_size(growth) + "/s" : "none", format_size(site.bytes),
                       format_count(site.blocks), format_duration(site.oldest), format_count(site.samples)},
                      {heap.stacks().functions[frame.function].name, describe_location(heap.stacks(), frame)},
                      callers_of(site, heap.current().size() > 1)});
    }
    return format_function_rows({"Growth", "Live", "Blocks", "Oldest", "Samples"}, rows, options().width,
                                "Allocated in", "At") +
           more_rows(rows.size(), sites.size(), "site");
  }

  std::string notes() const override {
    constexpr size_t kMaxListed = 3;
    if (profile().samples == 0) return "";
    const std::vector<const analysis::LiveHeap::Process*> processes = profile().heap->current();
    std::string text;
    for (const analysis::LiveHeap::Process* process :
         std::span(processes).first(std::min(processes.size(), kMaxListed))) {
      const Nanos time =
          consumer::wrapping_subtract(process->snapshots.back().time, profile().coverage.origin);
      const std::string_view occasion = process->end == "exit"     ? ", as it exited"
                                        : process->end == "crash"  ? ", as it crashed"
                                        : process->end == "killed" ? ", as it was killed"
                                        : process->end == "off"    ? ", when tracking was turned off"
                                                                   : "";
      text += fmt::format(
          "The heap of {} is that at {}{}. It had been tracked for {}, with a sample for every {}.\n",
          printable(process->thread.process_label()), format_duration(time), occasion,
          format_duration(process->tracked), format_size(process->sample_bytes));
    }
    if (processes.size() > kMaxListed)
      text += fmt::format("And {}.\n", count_of(processes.size() - kMaxListed, "more process"));
    return text;
  }

  void write_rows(Json& json) const override {
    constexpr std::string_view kBases[] = {"none", "ages", "snapshots"};
    const analysis::LiveHeap nothing({}, 0);
    const analysis::LiveHeap& heap = profile().heap ? *profile().heap : nothing;
    json.key("processes").open('[');
    for (const analysis::LiveHeap::Process* process : heap.current()) {
      json.open('{')
          .member("pid", process->thread.process_id)
          .member("program", process->thread.process_name);
      json.member("tracked_ns", process->tracked).member("sample_bytes", process->sample_bytes);
      json.member("end", process->end).close('}');
    }
    json.close(']').key("rows").open('[');
    const std::vector<analysis::HeapSite> sites = analysis::rank_by_growth(heap);
    for (const analysis::HeapSite& site : std::span(sites).first(options().rows_of(sites.size(), kRows))) {
      json.open('{').member("bytes_per_second", site.growth.bytes_per_second);
      json.member("growth_from", kBases[static_cast<size_t>(site.growth.basis)]);
      json.member("bytes", site.bytes).member("blocks", site.blocks).member("samples", site.samples);
      json.member("oldest_ns", site.oldest).member("youngest_ns", site.youngest);
      json.member("program", site.program).key("pids").array(site.process_ids);
      write_site(heap.stacks(), site.site, site.stack, json);
      json.close('}');
    }
    json.close(']');
  }
};

}  // namespace

std::unique_ptr<View> make_leaks_view(const ViewOptions& options) {
  constexpr size_t kSnapshots = 30;
  ViewOptions with_history = options;
  with_history.heap_history = kSnapshots;
  return std::make_unique<LeaksView>(with_history);
}

}  // namespace nfr::report
