#pragma once

// What the self-contained pages share.

#include "analysis/profile.hpp"
#include "report/json.hpp"

namespace nfr::report {

struct Page {
  std::string title;
  // Markup, which shows without scripts.
  std::string body;
  // JSON, for the scripts.
  std::string data;
  // Those of its own, which follow the flame graph's.
  std::vector<std::string_view> scripts;
};

// How a page was asked for.
struct PageOrigin {
  std::vector<std::string> files;
  // The filters, as options and values. A flag has no value.
  std::vector<std::pair<std::string, std::string>> options;

  // Each as a shell would need it typed.
  std::string files_text() const;
  std::string options_text() const;
  static std::string option_text(const std::string& option, const std::string& value);
};

// A paragraph that names the filters, if there are any.
std::string filters_markup(const PageOrigin& origin);

std::string html_document(const Page& page);
// The elements that hold the data and the scripts.
std::string page_resources(const Page& page, bool is_xml);

// `<tag class="kind">text</tag>`, the text being escaped. `kind` may be empty.
std::string element(std::string_view tag, std::string_view kind, std::string_view text);
// A paragraph for each line. A command of ours between backticks is set as code.
std::string paragraphs(std::string_view kind, std::string_view lines);

// What the counts of a profile stand for, as members of an object.
void write_unit(const analysis::Profile& profile, Json& json);

}  // namespace nfr::report
