#include "report/page/flame_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/well_known.hpp"
#include "report/name_fitting.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"

namespace nfr::report {

void NumberStream::add(uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>((number & 0x7f) | 0x80);
  bytes_ += static_cast<char>(number);
}

std::string NumberStream::text() const {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string out = "\"";
  uint32_t bits = 0;
  unsigned count = 0;
  for (const uint8_t byte : as_bytes(bytes_)) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 6;) out += kDigits[bits >> (count -= 6) & 63];
  }
  if (count > 0) out += kDigits[bits << (6 - count) & 63];
  return out + '"';
}

FlameTree::FlameTree(analysis::FunctionTable& functions, const analysis::CallTree& calls)
    : functions_(functions) {
  if (calls.nodes().size() > analysis::kMaxCommonCalls) {
    analysis::Folding folding(calls, analysis::intern_rare_calls(functions));
    places_ = std::move(folding.places);
    is_common_ = std::move(folding.is_common);
    const std::vector<uint32_t> boxes = lay_out(folding.calls);
    for (uint32_t& place : places_) place = boxes[place];
  } else {
    places_ = lay_out(calls);
  }
  // A module that only calls others still needs a colour.
  std::vector<uint64_t> weights(functions.size());
  for (const Box& box : std::span(boxes_).subspan(1)) weights[box.function] += box.self + box.total / 4 + 1;
  colours_.emplace(functions, weights);
}

FlameTree::FlameTree(analysis::CallProfile& profile) : FlameTree(profile.profile.functions, profile.calls) {
  sources_ = &profile.profile.sources;
  const std::vector<uint64_t> totals = profile.calls.totals();
  for (size_t id = 1; id < totals.size(); id++) {
    if (totals[id] == 0 || (!is_common_.empty() && !is_common_[id])) continue;
    Box& box = boxes_[places_[id]];
    box.is_inlined = id < profile.inlined.size() && profile.inlined[id] > totals[id] / 2;
    if (id < profile.lines.size() && !(*sources_)[profile.lines[id].source].file.empty())
      box.line = &profile.lines[id];
  }
}

// Gives each node's box.
std::vector<uint32_t> FlameTree::lay_out(const analysis::CallTree& calls) {
  std::vector<analysis::FunctionId> by_name(functions_.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::sort(by_name.begin(), by_name.end(), [&](analysis::FunctionId left, analysis::FunctionId right) {
    return functions_[left] < functions_[right];
  });
  std::vector<uint32_t> ranks(by_name.size());
  for (uint32_t rank = 0; rank < by_name.size(); rank++) ranks[by_name[rank]] = rank;

  const std::span<const analysis::CallTree::Node> nodes = calls.nodes();
  const std::vector<uint64_t> totals = calls.totals();
  std::vector<uint32_t> places(nodes.size());
  std::vector<analysis::CallTree::NodeId> pending{analysis::CallTree::kRoot};
  while (!pending.empty()) {
    const analysis::CallTree::NodeId id = pending.back();
    pending.pop_back();
    places[id] = static_cast<uint32_t>(boxes_.size());
    const uint32_t depth = id == analysis::CallTree::kRoot ? 0 : boxes_[places[nodes[id].parent]].depth + 1;
    boxes_.push_back({nodes[id].frame, depth, nodes[id].self, totals[id]});
    const auto first = static_cast<std::ptrdiff_t>(pending.size());
    for (analysis::CallTree::NodeId child = nodes[id].first_child; child != analysis::CallTree::kRoot;
         child = nodes[child].next_sibling) {
      if (totals[child] > 0) pending.push_back(child);
    }
    std::sort(pending.begin() + first, pending.end(),
              [&](analysis::CallTree::NodeId left, analysis::CallTree::NodeId right) {
                return ranks[nodes[left].frame] > ranks[nodes[right].frame];
              });
  }
  return places;
}

std::string FlameTree::describe_line(const Box& box) const {
  if (box.line == nullptr) return "";
  return fmt::format("{}:{}{}",
                     printable((*sources_)[box.line->source].file.substr(0, analysis::kMaxShownName)),
                     uint32_t{box.line->number}, box.line->has_others ? " and other lines" : "");
}

// A function's boxes mostly have the same line, so each box has only a 0 unless it differs from the last.
void FlameTree::write_lines(Json& json) const {
  std::map<uint32_t, size_t> numbers;
  std::vector<std::string> files = {""};
  std::vector<std::pair<size_t, uint64_t>> last(functions_.size());
  NumberStream lines;
  for (const Box& box : std::span(boxes_).subspan(1)) {
    std::pair<size_t, uint64_t> place;
    if (box.line != nullptr) {
      const auto [number, is_new] = numbers.try_emplace(box.line->source, files.size());
      if (is_new)
        files.push_back(printable((*sources_)[box.line->source].file.substr(0, analysis::kMaxShownName)));
      place = {number->second, uint64_t{box.line->number} << 1 | box.line->has_others};
    }
    const bool is_same = std::exchange(last[box.function], place) == place;
    lines.add(is_same ? 0 : place.first + 1);
    if (!is_same) lines.add(place.second);
  }
  if (files.size() > 1) json.key("files").array(files).key("lines").raw(lines.text());
}

std::string FlameTree::describe_folding() const {
  uint64_t folded = 0;
  for (const Box& box : boxes_) folded += analysis::is_rare_calls(functions_[box.function]) ? box.total : 0;
  if (folded == 0) return "";
  return fmt::format(
      "To keep this page small, {} of the samples have [rare calls] in place of their inner callers. "
      "Self is exact; Total may be too low.\n",
      format_share(static_cast<double>(folded), static_cast<double>(boxes_[0].total)));
}

void FlameTree::write(Json& json, bool with_self) const {
  // Numbered anew, since many functions may have no box.
  std::vector<uint32_t> numbers(functions_.size());
  std::vector<analysis::FunctionId> used;
  NumberStream shape;
  NumberStream self;
  for (size_t at = 1; at < boxes_.size(); at++) {
    const Box& box = boxes_[at];
    if (numbers[box.function] == 0) {
      used.push_back(box.function);
      numbers[box.function] = static_cast<uint32_t>(used.size());
    }
    shape.add(uint64_t{numbers[box.function] - 1} << 1 | (box.is_inlined ? 1 : 0));
    shape.add(boxes_[at - 1].depth + 1 - box.depth);
    self.add(box.self);
  }
  std::map<std::string_view, size_t> module_numbers;
  std::vector<std::string> modules;
  json.key("functions").open('[');
  for (const analysis::FunctionId id : used) {
    const analysis::Function& function = functions_[id];
    const auto [module, is_new] = module_numbers.try_emplace(function.module, modules.size());
    if (is_new) modules.push_back(printable(function.module.substr(0, analysis::kMaxShownName)));
    const std::string name = printable(function.name.substr(0, analysis::kMaxShownName));
    json.open('[').value(name).value(module->second).value(colours_->group_of(id));
    if (const std::string shortened = short_name(name); shortened != name) json.value(shortened);
    json.close(']');
  }
  json.close(']').key("modules").array(modules).key("groups").open('[');
  for (const Colours::Group& group : colours_->groups())
    json.open('{')
        .member("label", printable(group.label))
        .member("hue", group.hue)
        .member("saturation", group.saturation)
        .close('}');
  json.close(']').member("boxes", boxes_.size()).key("shape").raw(shape.text());
  write_lines(json);
  if (with_self) json.key("self").raw(self.text());
}

}  // namespace nfr::report
