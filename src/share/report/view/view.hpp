#pragma once

#include "analysis/profile.hpp"
#include "report/text_sink.hpp"

namespace nfr::report {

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

// `name` is a view's, or picks event types. Fails for a name that can be neither.
Result<std::unique_ptr<View>> make_view(std::string_view name, const ViewOptions& options);

}  // namespace nfr::report
