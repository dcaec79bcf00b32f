#include "analysis/well_known.hpp"

#include <algorithm>

namespace nfr::analysis {
namespace {

using consumer::Datum;

// Consumes one type of a JVM descriptor, such as [Ljava/lang/String;
std::string next_described_type(std::string_view& rest, int64_t length) {
  constexpr std::string_view kLetters = "BCDFIJSZ";
  constexpr std::string_view kNames[] = {"byte", "char", "double", "float",
                                         "int",  "long", "short",  "boolean"};
  const size_t dimensions = std::min(rest.find_first_not_of('['), rest.size());
  rest.remove_prefix(dimensions);
  std::string name = "<unknown-descriptor-type>";
  size_t used = 1;
  if (rest.starts_with('L')) {
    used = std::min(rest.find(';'), rest.size()) + 1;
    name = rest.substr(1, used - 2);
  } else if (const size_t letter = rest.empty() ? kLetters.size() : kLetters.find(rest[0]);
             letter < kLetters.size()) {
    name = kNames[letter];
  }
  rest.remove_prefix(std::min(used, rest.size()));
  std::ranges::replace(name, '/', '.');
  for (size_t i = 0; i < dimensions; i++)
    name += i == 0 && length >= 0 ? '[' + std::to_string(length) + ']' : "[]";
  return name;
}

}  // namespace

WellKnown well_known(const consumer::Type* type) {
  if (type == nullptr) return WellKnown::kNone;
  if (type->name == "java.lang.Thread") return WellKnown::kThread;
  if (type->name == "java.lang.Class") return WellKnown::kClass;
  if (!type->name.starts_with("jdk.types.") && !type->name.starts_with("com.oracle.jfr.types."))
    return WellKnown::kNone;
  constexpr std::pair<std::string_view, WellKnown> kTypes[] = {
      {"StackFrame", WellKnown::kFrame},        {"Method", WellKnown::kMethod},
      {"StackTrace", WellKnown::kStack},        {"ThreadGroup", WellKnown::kThreadGroup},
      {"ClassLoader", WellKnown::kClassLoader}, {"OldObject", WellKnown::kOldObject}};
  const std::string_view simple_name = type->simple_name();
  for (const auto& [name, kind] : kTypes) {
    if (name == simple_name) return kind;
  }
  return WellKnown::kNone;
}

std::string_view thread_field(const consumer::Type& event) {
  for (const std::string_view name : {"sampledThread", "thread"}) {
    const consumer::Field* field = event.field(name);
    if (field != nullptr && well_known(field->type) == WellKnown::kThread) return name;
  }
  return "eventThread";
}

std::string thread_name(const Datum& thread) {
  const std::string name = thread["javaName"].text(kMaxShownName);
  return name.empty() ? thread["osName"].text(kMaxShownName) : name;
}

std::string class_name(const Datum& type, int64_t length) {
  std::string name = type["name"].text(kMaxShownName);
  if (std::string_view rest = name; rest.starts_with('[')) return next_described_type(rest, length);
  std::ranges::replace(name, '/', '.');
  return name;
}

std::string method_signature(const Datum& method) {
  std::string text = class_name(method["type"]) + '.' + method["name"].text(kMaxShownName) + '(';
  const std::string descriptor = method["descriptor"].text(kMaxShownName);
  std::string_view rest = std::string_view(descriptor).substr(0, descriptor.rfind(')'));
  if (!rest.empty()) rest.remove_prefix(1);
  for (const char* separator = ""; !rest.empty(); separator = ", ") {
    const std::string type = next_described_type(rest, -1);
    text.append(separator).append(type, type.rfind('.') + 1);
  }
  return text + ')';
}

}  // namespace nfr::analysis
