#include "symbols/with_elfutils/function_scope.hpp"

#include <dwarf.h>

#include <vector>

#include "symbols/demangle.hpp"
#include "symbols/with_elfutils/dwarf_sections.hpp"

namespace nfr {
namespace {

constexpr int kMaxScopeDepth = 32;

// Only the declaration lies inside the function's class or namespace.
Dwarf_Die declaration_of(Dwarf_Die function) {
  for (int steps = 0; steps < kMaxScopeDepth; steps++) {
    Dwarf_Attribute link;
    if (dwarf_attr(&function, DW_AT_abstract_origin, &link) == nullptr &&
        dwarf_attr(&function, DW_AT_specification, &link) == nullptr)
      break;
    Dwarf_Die target;
    if (dwarf_formref_die(&link, &target) == nullptr) break;
    function = target;
  }
  return function;
}

// Outermost first. Entries lie in order, so this only has to step over whole neighbours.
std::vector<Dwarf_Die> parents_of(Dwarf_Die die) {
  std::vector<Dwarf_Die> parents;
  const Dwarf_Off place = dwarf_dieoffset(&die);
  Dwarf_Die parent;
  if (dwarf_diecu(&die, &parent, nullptr, nullptr) == nullptr) return {};
  for (Dwarf_Die child; parents.size() < kMaxScopeDepth && dwarf_child(&parent, &child) == 0;) {
    for (Dwarf_Die next; dwarf_siblingof(&child, &next) == 0 && dwarf_dieoffset(&next) <= place;)
      child = next;
    if (dwarf_dieoffset(&child) == place) return parents;
    parents.push_back(parent = child);
  }
  return {};
}

// The number that a demangler would give it is not recorded.
std::string name_of_unnamed_type(Dwarf_Die& type, bool is_lambda) {
  const std::string kind = is_lambda ? "{lambda" : "{unnamed type";
  int line = 0;
  int column = 0;
  if (dwarf_decl_line(&type, &line) != 0) return kind + "}";
  const bool has_column = dwarf_decl_column(&type, &column) == 0;
  return kind + " at " + std::to_string(line) + (has_column ? ":" + std::to_string(column) : "") + "}";
}

std::string scope_within(Dwarf_Die function, int depth) {
  std::string scope;
  for (Dwarf_Die& parent : parents_of(declaration_of(function))) {
    const int tag = dwarf_tag(&parent);
    const std::string name(text_of(parent, DW_AT_name));
    if (tag == DW_TAG_subprogram) {
      const std::string_view linkage = text_of(parent, DW_AT_linkage_name);
      scope = is_mangled(linkage)
                  ? demangle(linkage).qualified
                  : (depth < kMaxScopeDepth ? scope_within(parent, depth + kMaxScopeDepth / 4) : "") + name;
      scope += "::";
    } else if (tag == DW_TAG_namespace) {
      scope += (name.empty() ? "(anonymous namespace)" : name) + "::";
    } else if (tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
      const bool is_lambda = text_of(function, DW_AT_name).starts_with("operator()");
      scope += (name.empty() ? name_of_unnamed_type(parent, is_lambda) : name) + "::";
    }
  }
  return scope;
}

}  // namespace

std::string scope_of_function(Dwarf_Die function) { return scope_within(function, 0); }

}  // namespace nfr
