#include "report/page/flame_page.hpp"

#include <fmt/format.h>

#include "report/markup.hpp"
#include "report/name_fitting.hpp"
#include "report/page/assets.hpp"
#include "report/page/flame_tree.hpp"
#include "report/page/page.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"

namespace nfr::report {
namespace {

std::string describe_gaps(const analysis::Profile& profile, const FlameTree& tree) {
  return (profile.samples == 0 ? why_empty(profile) + '\n' : "") + describe_losses(profile) +
         describe_unnamed(profile) + tree.describe_folding();
}

Page flame_page(const analysis::Profile& profile, const FlameTree& tree, const FlameOptions& options) {
  Page page{options.title, "", "", {"flame_page.js"}};
  page.body = "<header>" + element("h1", "", options.title) +
              paragraphs("subtitle", describe_extent(profile)) + filters_markup(options.origin) +
              paragraphs("loss", describe_gaps(profile, tree)) + "</header>";
  Json json(page.data);
  json.open('{').member("inverted", options.is_inverted);
  write_unit(profile, json);
  tree.write(json, true);
  json.close('}');
  return page;
}

analysis::CallTree inverted(const analysis::CallTree& calls) {
  analysis::CallTree turned;
  std::vector<uint32_t> frames;
  for (analysis::CallTree::NodeId id = 1; id < calls.nodes().size(); id++) {
    if (calls.nodes()[id].self == 0) continue;
    calls.frames_of(id, frames);
    std::reverse(frames.begin(), frames.end());
    turned.add_samples(turned.place(frames), calls.nodes()[id].self);
  }
  return turned;
}

// The flame graph as it looks before any script has run.
class Picture {
 public:
  static constexpr int kWidth = 1200;

  Picture(const analysis::Profile& profile, const FlameTree& tree, const FlameOptions& options)
      : profile_(profile),
        tree_(tree),
        is_inverted_(options.is_inverted),
        scale_((kWidth - 2.0 * kMargin) / static_cast<double>(std::max<uint64_t>(profile.samples, 1))) {
    add_line(options.title, "font-size=\"17\" font-weight=\"600\"");
    const std::string lines =
        describe_extent(profile) + '\n' +
        (options.origin.options.empty() ? "" : "Made with " + options.origin.options_text() + '\n') +
        describe_gaps(profile, tree);
    for (const std::string_view line : split(lines, "\n")) add_line(line, "fill=\"#57606c\"");
    height_ += kMargin;
    add_boxes();
    add_legend();
  }

  int height() const { return height_; }
  const std::string& markup() const { return markup_; }

 private:
  static constexpr int kMargin = 12;
  static constexpr int kRow = 18;
  static constexpr double kNarrowest = 0.3;
  static constexpr double kLetter = 7;

  double width_of(uint64_t count) const { return static_cast<double>(count) * scale_; }

  static std::string fill_of(const Colours::Group& group, bool is_inlined) {
    return fmt::format("hsl({},{}%,{}%)", group.hue, group.saturation, is_inlined ? 89 : 76);
  }

  void add_line(std::string_view text, std::string_view attributes) {
    height_ += kRow + 4;
    markup_ += fmt::format("<text x=\"{}\" y=\"{}\" {}>{}</text>\n", kMargin, height_, attributes,
                           markup_text(printable(text)));
  }

  void add_boxes() {
    uint32_t deepest = 0;
    for (const FlameTree::Box& box : tree_.boxes()) {
      if (width_of(box.total) >= kNarrowest) deepest = std::max(deepest, box.depth);
    }
    // By depth, the samples to the left of the next box.
    std::vector<uint64_t> offsets{0};
    for (const FlameTree::Box& box : tree_.boxes()) {
      offsets.resize(box.depth + 2);
      offsets[box.depth + 1] = offsets[box.depth];
      const int row = static_cast<int>(is_inverted_ ? box.depth : deepest - box.depth);
      if (width_of(box.total) >= kNarrowest)
        add_box(box, kMargin + width_of(offsets[box.depth]), height_ + row * kRow);
      offsets[box.depth] += box.total;
    }
    height_ += static_cast<int>(deepest + 1) * kRow;
  }

  void add_box(const FlameTree::Box& box, double x, int y) {
    const analysis::Function& function =
        box.depth == 0 ? analysis::Function{"all"} : tree_.functions()[box.function];
    const std::string name = printable(function.name);
    const std::string shortened = short_name(name);
    const auto figure = [&](uint64_t count) {
      return fmt::format("{} ({})", format_amount(profile_, count),
                         format_share(static_cast<double>(count), static_cast<double>(profile_.samples)));
    };
    // Turned round, the first row is where the samples were taken.
    const uint64_t self = !is_inverted_ ? box.self : box.depth == 1 ? box.total : 0;
    const std::string tip = fmt::format(
        "{}{}{}{}: total {}, self {}{}{}{}", shortened, box.is_inlined ? " (inlined)" : "",
        function.module.empty() ? "" : " in ", printable(function.module), figure(box.total), figure(self),
        box.line != nullptr ? ", at " : "", tree_.describe_line(box), shortened == name ? "" : '\n' + name);
    const Colours& colours = tree_.colours();
    const double width = width_of(box.total);
    markup_ += fmt::format(
        R"(<g><title>{}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}"/>)",
        markup_text(tip), x, y, width > 2 ? width - 0.7 : width, kRow - 1,
        fill_of(box.depth == 0 ? Colours::Group() : colours.groups()[colours.group_of(box.function)],
                box.is_inlined));
    if (const auto letters = static_cast<size_t>(std::max(width - 6, 0.0) / kLetter); letters >= 4) {
      markup_ +=
          fmt::format(R"(<text x="{:.1f}" y="{}"{}>{}</text>)", x + 3, y + kRow - 5,
                      box.is_inlined ? " font-style=\"italic\"" : "", markup_text(fit_name(name, letters)));
    }
    markup_ += "</g>\n";
  }

  void add_legend() {
    constexpr size_t kMaxLabelLength = 24;
    double x = kWidth;
    for (const Colours::Group& group : tree_.colours().groups()) {
      const std::string label = fit_name(printable(group.label), kMaxLabelLength);
      const double width = 30 + kLetter * static_cast<double>(columns_of(label));
      if (x + width > kWidth) {
        x = kMargin;
        height_ += kRow + 4;
      }
      markup_ += fmt::format(
          R"(<rect x="{:.0f}" y="{}" width="10" height="10" fill="{}"/><text x="{:.0f}" y="{}">{}</text>)", x,
          height_ - 9, fill_of(group, false), x + 14, height_, markup_text(label));
      x += width;
    }
    height_ += kMargin;
  }

  const analysis::Profile& profile_;
  const FlameTree& tree_;
  const bool is_inverted_;
  // Pixels a sample.
  const double scale_;
  int height_ = 4;
  std::string markup_;
};

}  // namespace

std::string flame_html(analysis::CallProfile& profile, const FlameOptions& options) {
  const FlameTree tree(profile);
  return html_document(flame_page(profile.profile, tree, options));
}

std::string flame_svg(analysis::CallProfile& profile, const FlameOptions& options) {
  const FlameTree tree(profile);
  std::optional<FlameTree> turned;
  if (options.is_inverted) turned.emplace(profile.profile.functions, inverted(profile.calls));
  const Picture picture(profile.profile, turned ? *turned : tree, options);
  const Page page = flame_page(profile.profile, tree, options);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
{2}
<g id="picture" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12" fill="#161b22">
<rect width="100%" height="100%" fill="#fff"/>
{3}</g>
<foreignObject id="live" width="100%" height="100%" display="none">
<div xmlns="http://www.w3.org/1999/xhtml" class="viewport"><meta name="viewport" content="width=device-width, initial-scale=1"/><style>{4}</style><main class="page" id="page">{5}</main></div>
</foreignObject>
{6}</svg>
)",
                     Picture::kWidth, picture.height(), element("title", "", page.title), picture.markup(),
                     markup_text(page_asset("page.css")), page.body, page_resources(page, true));
}

}  // namespace nfr::report
