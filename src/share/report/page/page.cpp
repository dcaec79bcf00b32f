#include "report/page/page.hpp"

#include <fmt/format.h>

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
  for (const std::string_view name : {"basics.js", "address.js", "profile.js", "boxes.js", "flame.js"})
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
  for (const std::string_view line : split(lines, "\n")) {
    markup += kind.empty() ? "<p>" : fmt::format("<p class=\"{}\">", kind);
    std::string_view rest = line;
    // A name may hold backticks too, so only our own commands count.
    for (size_t start = 0, end = 0;
         (start = rest.find("`nfr ")) < rest.size() && (end = rest.find('`', start + 1)) < rest.size();
         rest.remove_prefix(end + 1))
      markup += markup_text(printable(rest.substr(0, start))) +
                element("code", "", rest.substr(start + 1, end - start - 1));
    markup += markup_text(printable(rest)) + "</p>";
  }
  return markup;
}

std::string PageOrigin::option_text(const std::string& option, const std::string& value) {
  return printable(value.empty() ? option : option + ' ' + shell_quote({&value, 1}));
}

std::string PageOrigin::options_text() const {
  std::string text;
  for (const auto& [option, value] : options) text += (text.empty() ? "" : " ") + option_text(option, value);
  return text;
}

std::string PageOrigin::files_text() const {
  std::vector<std::string> words;
  for (const std::string& file : files)
    words.push_back(file == "-" ? "FILE" : file.starts_with('-') ? "./" + file : file);
  return words.empty() ? "FILE" : printable(shell_quote(words));
}

std::string filters_markup(const PageOrigin& origin) {
  if (origin.options.empty()) return "";
  return "<p class=\"filters\">Made with " + element("code", "", origin.options_text()) + "</p>";
}

void write_unit(const analysis::Profile& profile, Json& json) {
  json.member("name", profile.measure().name).member("resolution", profile.resolution);
  json.member("title", profile.measure().title).member("flag", profile.measure().flag);
  json.member("unit", unit_of(profile));
  json.member("interval", profile.interval_varies ? 0 : profile.interval);
}

}  // namespace nfr::report
