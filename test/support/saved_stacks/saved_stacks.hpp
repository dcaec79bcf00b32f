#pragma once

#include <deque>
// A file of saved stacks holds the agents' records as they were sent, each behind a SavedRecord.
// It is good only on the machine that wrote it, for as long as the modules' files stay the same.

#include <string>
#include <vector>

#include "symbols/module_map.hpp"
#include "transport/records.hpp"
#include "unwind/stack_sample.hpp"

namespace nfr::test {

inline constexpr std::string_view kSavedStacksMagic = "nfr saved stacks";

struct SavedRecord {
  // The agents are numbered in the order of their calls.
  uint32_t agent;
  RecordKind kind;
  uint64_t size;
};

struct SavedStack {
  StackSample sample;
  // An index into SavedStacks::maps.
  size_t map;
};

struct SavedStacks {
  std::unique_ptr<os::MappedFile> file;
  std::vector<ModuleMap> maps;
  std::vector<SavedStack> stacks;
  // What the stacks point into.
  std::deque<std::string> stack_bytes;
};

// Returns only if it fails. Otherwise this process ends as the program did.
Error save(const std::string& path, const std::vector<std::string>& command);
Result<SavedStacks> load(const std::string& path);

// Each prints one JSON object, and returns whether all was well.
bool compare(const SavedStacks& saved);
bool bench(const SavedStacks& saved);
bool mutate(const SavedStacks& saved);

}  // namespace nfr::test
