#pragma once

// The views of memory, locks and slow I/O. The options name the view's own measure.

#include "report/json.hpp"
#include "report/view/view.hpp"

namespace nfr::report {

std::unique_ptr<View> make_leaks_view(const ViewOptions& options);
std::unique_ptr<View> make_locks_view(const ViewOptions& options);
std::unique_ptr<View> make_io_view(const ViewOptions& options);

// A view that has the totals and the losses of a profile around its rows.
class ResourceView : public View {
 public:
  Result<consumer::Merge> read(const consumer::Chunk& chunk) final;
  Status write(const TextSink& sink) final;

 protected:
  ResourceView(std::string_view name, std::string_view title, const ViewOptions& options)
      : name_(name), title_(title), options_(options), profile_{options} {}

  const ViewOptions& options() const { return options_; }
  const analysis::Profile& profile() const { return profile_; }

 private:
  // Chunks come in their order.
  virtual Status add(const consumer::Chunk& chunk) = 0;
  // For a profile with samples.
  virtual std::string tables() const = 0;
  // Lines that follow, with samples or without.
  virtual std::string notes() const { return ""; }
  // As members of an object.
  virtual void write_rows(Json& json) const = 0;

  const std::string_view name_;
  const std::string_view title_;
  const ViewOptions options_;
  analysis::Profile profile_;
};

}  // namespace nfr::report
