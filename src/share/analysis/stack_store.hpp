#pragma once

#include "analysis/filter.hpp"

namespace nfr::analysis {

using StackId = uint32_t;

// Whole stacks with their lines, free of their chunks, for answers that keep a few of them each.
class StackStore {
 public:
  // Takes in the stacks of one chunk.
  class Reader {
   public:
    Reader(StackStore& store, const consumer::Chunk& chunk, const Filter& filter)
        : store_(store), decoder_(chunk, filter.shows_native) {}

    StackId stack_of(const consumer::Datum& event);
    // Ask after the last event.
    const Status& status() const { return status_; }

   private:
    StackStore& store_;
    StackDecoder decoder_;
    consumer::KeyMap<StackId> known_;
    // By the decoder's functions.
    std::vector<Frame> interned_;
    std::vector<bool> is_own_;
    Status status_;
  };

  // Leaf first. There is one at least, and a truncated stack ends in a placeholder.
  std::span<const Frame> frames_of(StackId stack) const { return *stacks_[stack].frames; }
  // A stack of its own: the innermost few frames of the program's own code, or else the leaf. Stacks that
  // differ only inside libraries or far out have the same site.
  StackId site_of(StackId stack) const { return stacks_[stack].site; }

  FunctionTable functions;
  SourceTable sources;

 private:
  struct Order {
    bool operator()(const std::vector<Frame>& left, const std::vector<Frame>& right) const;
  };
  struct Stack {
    const std::vector<Frame>* frames;
    StackId site;
  };

  StackId intern(std::vector<Frame> frames, std::optional<StackId> site);

  std::map<std::vector<Frame>, StackId, Order> ids_;
  std::vector<Stack> stacks_;
};

// Adds up amounts by site, and remembers each one's heaviest stack.
class SiteTally {
 public:
  struct Entry {
    StackId site = 0;
    StackId stack = 0;
    int64_t amount = 0;
  };

  void add(StackId stack, int64_t amount);
  // The largest first.
  std::vector<Entry> ranked(const StackStore& stacks) const;

 private:
  std::map<StackId, int64_t> amounts_;
};

}  // namespace nfr::analysis
