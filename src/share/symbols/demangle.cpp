#include "symbols/demangle.hpp"

#include <algorithm>

#include "symbols/demangler.hpp"
#include "symbols/long_name.hpp"
#include "utilities/text.hpp"
#include "utilities/unicode.hpp"

namespace nfr {
namespace {

// In Rust's older scheme dots are part of the name, which ends in a hash.
size_t start_of_suffix(std::string_view symbol) {
  constexpr size_t kHashLength = std::string_view("17h0123456789abcdef").size();
  for (size_t at = symbol.starts_with("_ZN") ? symbol.find("17h") : symbol.size(); at < symbol.size();
       at = symbol.find("17h", at + 1)) {
    const std::string_view rest = symbol.substr(std::min(at + kHashLength, symbol.size()));
    if (rest == "E" || rest.starts_with("E.")) return at + kHashLength + 1;
  }
  return std::min(symbol.find('.', 1), symbol.size());
}

bool is_number(std::string_view word) {
  return word.find_first_not_of("0123456789") == std::string_view::npos;
}

// Less the parts that mark a copy or a piece of the function. Others, such as ._omp_fn.0, name code of its
// own.
std::string distinguishing_part(std::string_view suffix) {
  constexpr std::string_view kAlone[] = {"cold", "localalias", "cfi", "eh"};
  constexpr std::string_view kNumbered[] = {"part",   "isra",  "constprop",   "lto_priv", "llvm", "__uniq",
                                            "__part", "clone", "specialized", "warm",     "org",  "memprof"};
  std::string kept;
  bool was_kept = false;
  const std::vector<std::string_view> words = split(suffix, ".");
  for (size_t at = 0; at < words.size(); at++) {
    const bool has_number = at + 1 < words.size() && is_number(words[at + 1]);
    if (!is_number(words[at])) {
      was_kept = std::ranges::count(kAlone, words[at]) == 0 &&
                 !(has_number && std::ranges::count(kNumbered, words[at]) > 0);
    }
    if (was_kept) kept += "." + std::string(words[at]);
  }
  return kept;
}

// libiberty gives up at the first escape for a letter beyond ASCII, and leaves the rest of that name as it
// is.
std::string without_rust_escapes(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"$SP$", "@"}, {"$BP$", "*"}, {"$RF$", "&"}, {"$LT$", "<"}, {"$GT$", ">"},
      {"$LP$", "("}, {"$RP$", ")"}, {"$C$", ","},  {"..", "::"}};
  std::string text;
  while (!name.empty()) {
    const auto* known =
        std::ranges::find_if(kEscapes, [&](const auto& each) { return name.starts_with(each.first); });
    const size_t end = name.starts_with("$u") ? name.find('$', 2) : std::string_view::npos;
    const auto letter =
        end != std::string_view::npos ? parse_number<uint32_t>(name.substr(2, end - 2), 16) : std::nullopt;
    if (known != std::end(kEscapes)) {
      text += known->second;
      name.remove_prefix(known->first.size());
    } else if (letter && *letter >= ' ' && *letter <= 0x10ffff) {
      append_utf8(text, *letter);
      name.remove_prefix(end + 1);
    } else {
      // An identifier cannot begin with an escape.
      if (!(name.starts_with("_$") && (text.empty() || text.ends_with("::")))) text += name[0];
      name.remove_prefix(1);
    }
  }
  return text;
}

// The items between the last pair of parentheses, unless the signature was cut short.
std::vector<std::string> parameters_of(std::string_view signature) {
  if (signature.size() >= kMaxSignatureLength) return {};
  std::vector<std::string> parameters;
  size_t end = signature.rfind(')');
  int depth = 0;
  for (size_t at = end; end != std::string_view::npos && at-- > 0;) {
    const char letter = signature[at];
    if (depth == 0 && (letter == ',' || letter == '(')) {
      if (at + 1 < end)
        parameters.emplace_back(trim(signature.substr(at + 1, end - at - 1)).substr(0, kMaxNameLength));
      if (letter == '(') {
        std::ranges::reverse(parameters);
        return parameters;
      }
      end = at;
    }
    depth += letter == ')' || letter == '>' || letter == '}'   ? 1
             : letter == '(' || letter == '<' || letter == '{' ? -1
                                                               : 0;
  }
  return {};
}

}  // namespace

FunctionName demangle(std::string_view raw) {
  const std::string symbol(raw.substr(0, start_of_suffix(raw)));
  const std::string suffix = distinguishing_part(raw.substr(symbol.size()));
  Demangled demangled = is_mangled(symbol) ? run_demangler(symbol) : Demangled{};
  FunctionName name{std::move(demangled.qualified), parameters_of(demangled.signature),
                    !demangled.signature.empty()};
  if (!name.is_cpp && name.qualified.find('$') != std::string::npos)
    name.qualified = without_rust_escapes(name.qualified);
  if (name.qualified.empty()) name.qualified = symbol;
  // The end of one that the demangler has not finished is not known.
  const bool is_whole = name.qualified.size() < kMaxSignatureLength;
  const std::string whole = name.qualified + suffix;
  name.qualified = shorten_name(whole, is_whole ? whole : symbol + suffix);
  return name;
}

}  // namespace nfr
