#pragma once

#include "analysis/group_counts.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

// By analysis::Grouping.
inline constexpr std::string_view kGroupingNames[] = {"function", "process", "thread", "module",
                                                      "file",     "line",    "cgroup", "container",
                                                      "pod",      "unit",    "caller"};

struct ViewOptions : analysis::ProfileRequest {
  static constexpr size_t kNarrowest = 50;

  bool json = false;
  // Says which events and fields feed the view.
  bool verbose = false;
  // Texts are shortened to keep a row within this many columns.
  size_t width = 120;
  // 0 for all. Without it, each view has its own default.
  std::optional<size_t> limit;
  size_t cell_height = 1;
  bool cuts_beginning = false;
  // For hot-methods: whose callers and callees to show.
  std::string function;
  // For hot-methods: what a row stands for.
  analysis::Grouping grouping = analysis::Grouping::kFunction;

  size_t rows_of(size_t available, size_t text_default) const {
    const size_t most = limit.value_or(json ? 0 : text_default);
    return most == 0 ? available : std::min(most, available);
  }
};

class View {
 public:
  virtual ~View() = default;
  // As a consumer::ChunkVisitor.
  virtual Result<consumer::Merge> read(const consumer::Chunk& chunk) = 0;
  // Fails, having written nothing, if the recording does not know what was asked for.
  virtual Status write(const TextSink& sink) = 0;
};

// But for all-views and all-events.
std::vector<std::string_view> view_names();

// Whether a view is of what the program did, rather than of what it is.
bool adds_up_activity(std::string_view name);

// `name` is a view's, or picks event types. Fails for a name that can be neither.
Result<std::unique_ptr<View>> make_view(std::string_view name, const ViewOptions& options);

}  // namespace nfr::report
