#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace nfr::analysis {

// The texts are as the file has them, and may hold any bytes.
struct Function {
  // kRoot is a process or a thread that stands beneath its stacks.
  enum class Kind : uint8_t { kNative, kKernel, kJvm, kMissing, kPython, kRuby, kJavaScript, kRoot };

  // Without a parameter list, so overloads are one function. Class.method for JVM code.
  std::string name;
  // Empty for JVM code, and the source file for an interpreter's.
  std::string module;
  Kind kind = Kind::kNative;

  bool is_interpreted() const { return kind == Kind::kPython || kind == Kind::kRuby; }

  bool operator==(const Function&) const = default;
  bool operator<(const Function& other) const {
    int order = name.compare(other.name);
    if (order == 0) order = module.compare(other.module);
    return order != 0 ? order < 0 : kind < other.kind;
  }
};

using FunctionId = uint32_t;

// What a frame says besides its function.
struct FrameDetail {
  // 0 if unknown.
  uint32_t line : 31 = 0;
  uint32_t is_inlined : 1 = 0;
  // In a SourceTable.
  uint32_t source = 0;
};

struct Frame {
  FunctionId function = 0;
  FrameDetail detail;
};

// What a frame was built from. Each is empty if it is unknown.
struct FrameSource {
  std::string file;
  std::string build_id;

  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that the compiler compares with.
  auto operator<=>(const FrameSource&) const = default;
};

// Number 0 is the one of which nothing is known.
class SourceTable {
 public:
  SourceTable() { intern({}); }
  SourceTable(SourceTable&&) = default;
  SourceTable& operator=(SourceTable&&) = default;

  uint32_t intern(FrameSource source) {
    const auto [entry, is_new] = ids_.try_emplace(std::move(source), static_cast<uint32_t>(by_id_.size()));
    if (is_new) by_id_.push_back(&entry->first);
    return entry->second;
  }
  const FrameSource& operator[](uint32_t id) const { return *by_id_[id]; }

 private:
  std::map<FrameSource, uint32_t> ids_;
  std::vector<const FrameSource*> by_id_;
};

// Numbers functions by their names, since a pool key holds within one chunk only.
class FunctionTable {
 public:
  // Frames that stand for something missing.
  static constexpr FunctionId kTruncated = 0;
  static constexpr FunctionId kNoStack = 1;
  static constexpr FunctionId kUnknown = 2;

  static std::vector<Function> placeholders() {
    constexpr Function::Kind kKind = Function::Kind::kMissing;
    return {{"[truncated]", "", kKind}, {"[no stack]", "", kKind}, {"[unknown]", "", kKind}};
  }

  FunctionTable() {
    for (const Function& function : placeholders()) intern(function);
  }
  FunctionTable(FunctionTable&&) = default;
  FunctionTable& operator=(FunctionTable&&) = default;

  FunctionId intern(Function function) {
    const auto [entry, is_new] =
        ids_.try_emplace(std::move(function), static_cast<FunctionId>(by_id_.size()));
    if (is_new) by_id_.push_back(&entry->first);
    return entry->second;
  }

  const Function& operator[](FunctionId id) const { return *by_id_[id]; }
  size_t size() const { return by_id_.size(); }

 private:
  struct Hash {
    size_t operator()(const Function& function) const {
      return std::hash<std::string>()(function.name) + function.module.size();
    }
  };

  std::unordered_map<Function, FunctionId, Hash> ids_;
  std::vector<const Function*> by_id_;
};

}  // namespace nfr::analysis
