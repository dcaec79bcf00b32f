#pragma once

#include "analysis/cell.hpp"
#include "analysis/coverage.hpp"
#include "report/view/view.hpp"

namespace nfr::report {

// Rows of cells, kept only as the text that will be written.
class Table {
 public:
  struct Column {
    std::string heading;
    // In JSON.
    std::string key;
    bool has_numbers = false;
    bool has_values = false;
    size_t width = 0;
  };

  struct Title {
    std::string name;
    std::string text;
    // For --verbose.
    std::string source;
  };

  // `options` must outlive it. A form shows its one row as lines of "heading: value".
  Table(Title title, std::vector<Column> columns, const ViewOptions& options, bool is_form = false)
      : title_(std::move(title)), columns_(std::move(columns)), options_(options), is_form_(is_form) {}

  // Row by row, from left to right. `absent` is the text for a cell without a value.
  void add(const analysis::Cell& cell, std::string_view absent = "N/A");
  void leave_out(uint64_t rows) { rows_left_out_ += rows; }
  size_t rows() const { return columns_.empty() ? 0 : ends_.size() / columns_.size(); }

  // `notes` are lines on what the rows lack.
  void write(const TextSink& sink, const analysis::Coverage& coverage, std::string_view notes = "");

 private:
  std::string_view cell(size_t row, size_t column) const;
  void fit_columns();
  void append_row(std::string& out, const std::function<std::string_view(size_t)>& text_of,
                  size_t height) const;
  void write_grid(std::string& out, const TextSink& sink);
  void write_json(std::string& out, const TextSink& sink, const analysis::Coverage& coverage,
                  std::string_view notes) const;

  Title title_;
  std::vector<Column> columns_;
  const ViewOptions& options_;
  bool is_form_;
  std::string texts_;
  std::vector<size_t> ends_;
  uint64_t rows_left_out_ = 0;
};

}  // namespace nfr::report
