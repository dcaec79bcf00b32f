#include "report/hot_methods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "report/losses.hpp"
#include "report/name_fitting.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr std::string_view kFunctionHeading = "Function";
constexpr std::string_view kModuleHeading = "Module";
constexpr std::string_view kGap = "  ";

// By node: the samples in it and below it.
std::vector<uint64_t> subtree_samples(std::span<const CallTree::Node> nodes) {
  std::vector<uint64_t> samples(nodes.size());
  for (size_t id = nodes.size() - 1; id != CallTree::kRoot; id--) {
    samples[id] += nodes[id].self;
    samples[nodes[id].parent] += samples[id];
  }
  return samples;
}

// By function. Only a function's outermost node on a path adds to its total.
std::vector<HotMethod> count_methods(const Profile& profile) {
  const std::span<const CallTree::Node> nodes = profile.calls.nodes();
  const std::vector<uint64_t> below = subtree_samples(nodes);
  std::vector<HotMethod> methods(profile.functions.size());
  std::vector<uint32_t> times_on_path(methods.size());
  for (CallTree::NodeId id = nodes[CallTree::kRoot].first_child; id != CallTree::kRoot;) {
    HotMethod& method = methods[nodes[id].frame];
    method.function = nodes[id].frame;
    method.self += nodes[id].self;
    if (times_on_path[method.function]++ == 0) method.total += below[id];

    CallTree::NodeId next = nodes[id].first_child;
    for (; next == CallTree::kRoot && id != CallTree::kRoot; id = nodes[id].parent) {
      times_on_path[nodes[id].frame]--;
      next = nodes[id].next_sibling;
    }
    id = next;
  }
  return methods;
}

std::string heading(const Profile& profile) {
  std::string text = "Hot methods: " + count_of(profile.samples, "sample");
  if (profile.sampled_cpu > 0) {
    if (!profile.interval_varies) text += " of " + exact_duration(profile.interval);
    text += fmt::format(", {} of {} time", format_duration(profile.sampled_cpu),
                        profile.is_wall_clock ? "threads' wall-clock" : "CPU");
  }
  return text + "\n\n";
}

class Table {
 public:
  Table(const Profile& profile, std::span<const HotMethod> methods, size_t width)
      : profile_(profile), methods_(methods) {
    for (const HotMethod& method : methods) {
      const Function& function = profile.functions[method.function];
      count_width_ = std::max(count_width_, format_count(method.total).size());
      name_width_ = std::max(name_width_, columns_of(printable(function.name)));
      module_width_ = std::max(module_width_, columns_of(printable(function.module)));
    }
    if (module_width_ > 0) module_width_ = std::max(module_width_, kModuleHeading.size());
    share_out(width -
              std::min(width, numbers("", "", "", "").size() + (module_width_ > 0 ? kGap.size() : 0)));
  }

  std::string format() const {
    std::string text = numbers("Self", "%", "Total", "%") + names(kFunctionHeading, kModuleHeading);
    for (const HotMethod& method : methods_) {
      const Function& function = profile_.functions[method.function];
      text += numbers(format_count(method.self), share(method.self), format_count(method.total),
                      share(method.total));
      text += names(printable(function.name), printable(function.module));
    }
    return text;
  }

 private:
  // Modules get what the functions leave, and at least a quarter.
  void share_out(size_t room) {
    const size_t spare = room - std::min(room, name_width_);
    module_width_ = std::min(module_width_, std::max({spare, room / 4, kModuleHeading.size()}));
    name_width_ =
        std::min(name_width_, std::max(room - std::min(room, module_width_), kFunctionHeading.size()));
  }

  std::string share(uint64_t samples) const {
    return format_share(static_cast<double>(samples), static_cast<double>(profile_.samples));
  }

  std::string numbers(std::string_view self, std::string_view self_share, std::string_view total,
                      std::string_view total_share) const {
    return fmt::format("{:>{}} {:>6}  {:>{}} {:>6}  ", self, count_width_, self_share, total, count_width_,
                       total_share);
  }

  std::string names(std::string_view function, std::string_view module) const {
    std::string text = fit_name(function, name_width_);
    if (module_width_ > 0 && !module.empty()) {
      text.append(name_width_ - columns_of(text), ' ').append(kGap).append(fit_name(module, module_width_));
    }
    return text + '\n';
  }

  const Profile& profile_;
  std::span<const HotMethod> methods_;
  size_t count_width_ = std::string_view("Total").size();
  size_t name_width_ = kFunctionHeading.size();
  // 0 leaves the column out.
  size_t module_width_ = 0;
};

}  // namespace

std::vector<HotMethod> rank_methods(const Profile& profile) {
  std::vector<HotMethod> methods = count_methods(profile);
  std::erase_if(methods, [](const HotMethod& method) {
    return method.total == 0 || method.function == FunctionTable::kTruncated;
  });
  std::sort(methods.begin(), methods.end(), [&](const HotMethod& left, const HotMethod& right) {
    return std::tie(right.self, right.total, profile.functions[left.function]) <
           std::tie(left.self, left.total, profile.functions[right.function]);
  });
  return methods;
}

std::string format_hot_methods(const Profile& profile, const TableLimits& limits) {
  const std::string losses = describe_losses(profile);
  if (profile.samples == 0) return fmt::format("{}\n{}", why_empty(profile), losses);

  const std::vector<HotMethod> methods = rank_methods(profile);
  const size_t shown = limits.rows == 0 ? methods.size() : std::min(limits.rows, methods.size());
  std::string text =
      heading(profile) + Table(profile, std::span(methods).first(shown), limits.width).format();
  if (shown < methods.size()) {
    text +=
        fmt::format("... and {}; --limit 0 shows all.\n", count_of(methods.size() - shown, "more function"));
  }
  return losses.empty() ? text : text + '\n' + losses;
}

}  // namespace nfr::report
