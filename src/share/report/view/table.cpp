#include "report/view/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/cell_json.hpp"
#include "report/coverage_text.hpp"
#include "report/name_fitting.hpp"
#include "report/view/function_rows.hpp"
#include "utilities/text.hpp"

namespace nfr::report {

void Table::add(const analysis::Cell& cell, std::string_view absent) {
  Column& column = columns_[ends_.size() % columns_.size()];
  const std::string text = options_.json ? json_of(cell) : cell ? cell.format() : std::string(absent);
  column.has_numbers |= cell.is_number() || cell.kind == analysis::Cell::Kind::kInstant;
  column.has_values |= !text.empty();
  column.width = std::max(column.width, columns_of(text));
  texts_ += text;
  ends_.push_back(texts_.size());
}

std::string_view Table::cell(size_t row, size_t column) const {
  const size_t index = row * columns_.size() + column;
  const size_t start = index == 0 ? 0 : ends_[index - 1];
  return std::string_view(texts_).substr(start, ends_[index] - start);
}

// The widest texts give way first, and a number is never cut.
void Table::fit_columns() {
  constexpr size_t kNarrowestText = 10;
  std::vector<size_t> wanted;
  for (const Column& column : columns_)
    wanted.push_back(column.has_values ? std::max(column.width, columns_of(column.heading)) : 0);
  const auto width_under = [&](size_t cap, size_t i) {
    return std::min(wanted[i], columns_[i].has_numbers ? std::max(cap, columns_[i].width) : cap);
  };
  size_t cap = std::min(options_.width, std::ranges::max(wanted));
  for (; cap > kNarrowestText; cap--) {
    size_t total = 0;
    for (size_t i = 0; i < columns_.size(); i++) total += wanted[i] > 0 ? width_under(cap, i) + 1 : 0;
    if (total <= options_.width + 1) break;
  }
  for (size_t i = 0; i < columns_.size(); i++) columns_[i].width = width_under(cap, i);
}

void Table::append_row(std::string& out, const std::function<std::string_view(size_t)>& text_of,
                       size_t height) const {
  std::vector<std::string> texts;
  size_t lines = 1;
  for (size_t i = 0; i < columns_.size(); i++) {
    const size_t width = std::max<size_t>(columns_[i].width, 1);
    texts.push_back(cut_to(text_of(i), width * height, options_.cuts_beginning));
    if (columns_[i].width > 0) lines = std::max(lines, (columns_of(texts[i]) + width - 1) / width);
  }
  for (size_t line = 0; line < lines; line++) {
    const size_t start = out.size();
    for (size_t i = 0; i < columns_.size(); i++) {
      const size_t width = columns_[i].width;
      if (width == 0) continue;
      const std::string_view part = slice_columns(texts[i], line * width, width);
      const size_t padding = width - columns_of(part);
      out.append(columns_[i].has_numbers ? padding : 0, ' ').append(part);
      out.append(columns_[i].has_numbers ? 1 : padding + 1, ' ');
    }
    out.resize(std::max(start, out.find_last_not_of(' ') + 1));
    out += '\n';
  }
}

void Table::write_grid(std::string& out, const TextSink& sink) {
  fit_columns();
  const std::string dashes(std::ranges::max(columns_, {}, &Column::width).width, '-');
  append_row(
      out, [&](size_t i) -> std::string_view { return columns_[i].heading; }, 1);
  append_row(
      out, [&](size_t i) { return std::string_view(dashes).substr(0, columns_[i].width); }, 1);
  for (size_t row = 0; row < rows() && drain(out, sink); row++)
    append_row(
        out, [&](size_t i) { return cell(row, i); }, options_.cell_height);
  out += more_rows(rows(), rows() + rows_left_out_, "row");
}

void Table::write_json(std::string& out, const TextSink& sink, const analysis::Coverage& coverage,
                       std::string_view notes) const {
  Json json(out);
  write_coverage(coverage, json.open('{').member("view", title_.name).member("title", title_.text));
  if (!notes.empty()) json.key("notes").array(split(notes, "\n"));
  json.key("rows").open('[');
  for (size_t row = 0; row < rows() && drain(out, sink); row++) {
    json.open('{');
    for (size_t i = 0; i < columns_.size(); i++) json.key(columns_[i].key).raw(cell(row, i));
    json.close('}');
  }
  json.close(']').close('}');
  out += '\n';
}

void Table::write(const TextSink& sink, const analysis::Coverage& coverage, std::string_view notes) {
  const std::string title = printable(title_.text);
  const std::string covered = describe_coverage(coverage);
  // The time gets a line of its own where it would make the title too long.
  const bool fits = columns_of(title) + covered.size() + 2 <= options_.width;
  const std::string heading = covered.empty() ? title : title + (fits ? ", " : "\n") + covered;
  for (Column& column : columns_) column.heading = printable(column.heading);
  std::string out;
  if (options_.json) {
    write_json(out, sink, coverage, notes);
  } else if (rows() == 0) {
    out = fmt::format("\nNo events found for '{}'{}.\n", title,
                      options_.filter.is_empty() ? "" : " that pass the filters");
    if (coverage.is_missed()) out += describe_miss(coverage) + '\n';
  } else if (is_form_) {
    out = fmt::format("\n{}\n{}\n", heading, std::string(columns_of(heading), '-'));
    for (size_t i = 0; i < columns_.size(); i++)
      out += fmt::format("\n{}: {}\n", columns_[i].heading, cell(0, i));
  } else {
    out = fmt::format("\n{}\n\n", heading);
    write_grid(out, sink);
  }
  if (!options_.json) out += notes;
  if (options_.verbose && !options_.json) out += fmt::format("\nFrom {}\n", printable(title_.source));
  sink(out);
}

}  // namespace nfr::report
