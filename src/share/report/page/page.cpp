#include "report/page/page.hpp"

#include <fmt/core.h>

#include "report/markup.hpp"
#include "report/page/assets.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"

namespace nfr::report {

std::string page_resources(const Page& page, bool is_xml) {
  // SVG has no raw text. HTML has, and there the data cannot end its element, since JSON's strings escape
  // '<'.
  const auto content = [&](std::string_view text) { return is_xml ? markup_text(text) : std::string(text); };
  std::string script = "'use strict';\n";
  for (const std::string_view name : {"basics.js", "profile.js", "boxes.js", "flame.js"})
    script += page_asset(name);
  for (const std::string_view name : page.scripts) script += page_asset(name);
  return fmt::format("<script id=\"data\" type=\"application/json\">{}</script>\n<script>\n{}</script>\n",
                     content(page.data), content(script));
}

std::string html_document(const Page& page) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{}
<style>
{}</style>
</head>
<body>
<main class="page" id="page">
{}
<noscript><p class="loss">The graphs need JavaScript.</p></noscript>
</main>
{}</body>
</html>
)",
                     element("title", "", page.title), page_asset("page.css"), page.body,
                     page_resources(page, false));
}

std::string element(std::string_view tag, std::string_view kind, std::string_view text) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, kind.empty() ? "" : fmt::format(" class=\"{}\"", kind),
                     markup_text(printable(text)));
}

std::string paragraphs(std::string_view kind, std::string_view lines) {
  std::string markup;
  for (const std::string_view line : split(lines, "\n")) markup += element("p", kind, line);
  return markup;
}

void write_unit(const analysis::Profile& profile, Json& json) {
  json.member("title", profile.measure().title).member("flag", profile.measure().flag);
  json.member("unit", unit_of(profile));
  json.member("interval", profile.interval_varies ? 0 : profile.interval);
}

}  // namespace nfr::report
