#pragma once

#include <memory>
#include <vector>

#include "interpreters/dialect.hpp"
#include "jfr/recorder/per_chunk.hpp"
#include "utilities/bytes.hpp"

namespace nfr::jfr {

// An interpreter's function.
struct InterpretedCode {
  // Equal for equal names and files, in any process.
  uint64_t id = 0;
  std::string_view language;
  std::string name;
  std::string file;
  interpreters::LineTable lines;
  // StackWriter keeps it.
  mutable PerChunk<PoolKey> method;
};

// A thread's interpreted frames, innermost first.
struct Chain {
  struct Link {
    // Null for an entry mark.
    std::shared_ptr<const InterpretedCode> code;
    // The line, or for a mark its address.
    uint64_t place;
  };

  interpreters::ChainSummary summary{};
  std::vector<Link> links;
};

// The receiving end of one ChainBuilder's keys. It has all the code that the builder counts on, and little
// more. Nothing that it is given is trusted.
class ChainDecoder {
 public:
  bool add_code(const interpreters::Interpreter& interpreter, const interpreters::CodeHead& head,
                ByteSpan parts);
  // The chain is torn if something of it is missing.
  Chain decode(const interpreters::Interpreter& interpreter, const interpreters::ChainSummary& summary,
               std::span<const interpreters::ChainFrame> frames) const;

 private:
  HashMap<uint64_t, std::shared_ptr<const InterpretedCode>> codes_;
  // As the builder has them. Empty until there is one.
  std::vector<uint64_t> told_;
};

}  // namespace nfr::jfr
