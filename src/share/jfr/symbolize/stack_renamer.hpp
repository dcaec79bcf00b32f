#pragma once

#include "jfr/consumer/code_addresses.hpp"
#include "jfr/consumer/datum.hpp"
#include "jfr/stacks/named_place.hpp"
#include "jfr/symbolize/module_ledger.hpp"

namespace nfr::jfr {

// Makes the stacks and functions of one chunk anew in `constants`, with the names that can be had now. The
// chunk's types must be laid out as nfr writes them.
class StackRenamer {
 public:
  struct NewStack {
    PoolKey key = PoolKey::kNull;
    int32_t leaf_place = 0;
    // The caller counts the CPU samples that have it.
    uint64_t samples = 0;
    // The module that such a sample is in, if that code is unnamed.
    LateModule* unnamed_leaf = nullptr;
    // In unnamed_: all those with unnamed frames.
    uint32_t first_unnamed = 0;
    uint32_t unnamed_count = 0;
  };

  StackRenamer(const consumer::Chunk& chunk, Constants& constants, ModuleLedger& modules);

  // With `leaf_place` for an event that keeps that itself. The result lasts until the next call.
  NewStack& stack(uint64_t key, std::optional<uint64_t> leaf_place);
  // Of a sampled instruction: its function, and the innermost one that is inlined there.
  std::pair<PoolKey, PoolKey> functions_at(uint64_t function, uint64_t inlined, uint64_t address);
  // As they were.
  PoolKey copy_method(uint64_t key) { return copy_of(method(key)); }
  PoolKey copy_symbol(uint64_t key);

  PlaceNumbers& place_numbers() { return numbers_; }
  // At the end: adds the samples of unnamed code to their modules.
  void count_unnamed();

 private:
  struct OldMethod {
    LateModule* module = nullptr;
    std::string file;
    std::string name;
    std::string descriptor;
    bool is_hidden = false;
    bool is_unnamed = false;
    PoolKey copy = PoolKey::kNull;
  };

  struct OldFrame {
    uint64_t method, line, place, type;
  };

  struct NewPlace : NamedPlace {
    LateModule* module = nullptr;
    bool is_in_kernel = false;
  };

  void add_library(const consumer::Datum& event);
  std::string name_in(const consumer::Type* pool, uint64_t key) const;
  std::string symbol(uint64_t key) const;
  LateModule& module_of(const std::string& name, const std::string& build_id);
  OldMethod& method(uint64_t key);
  PoolKey copy_of(OldMethod& method);
  std::optional<NamedPlace> rename(OldMethod& holder, uint64_t address, bool has_line, PlaceNumbers& numbers);
  NewPlace make_place(std::span<const OldFrame> frames);
  const NewPlace& place_of(std::span<const OldFrame> frames);
  NewStack make_stack(ByteSpan fields, std::optional<uint64_t> leaf_place);

  const consumer::Chunk& chunk_;
  const consumer::Type* const symbol_type_ = chunk_.metadata().find("jdk.types.Symbol");
  const consumer::Type* const build_type_ = chunk_.metadata().find("jdk.types.ClassLoader");
  const consumer::Type* const file_type_ = chunk_.metadata().find("jdk.types.Package");
  const consumer::Type* const class_type_ = chunk_.metadata().find("java.lang.Class");
  const consumer::Type* const method_type_ = chunk_.metadata().find("jdk.types.Method");
  const consumer::Type* const stack_type_ = chunk_.metadata().find("jdk.types.StackTrace");
  Constants& constants_;
  ModuleLedger& modules_;
  consumer::CodeAddresses addresses_{chunk_};
  PlaceNumbers numbers_;
  // By build id, and by the name of the file.
  std::map<std::string, std::string> paths_;
  std::multimap<std::string, std::string> builds_;

  consumer::KeyMap<std::unique_ptr<OldMethod>> methods_;
  consumer::KeyMap<NewPlace> places_;
  consumer::KeyMap<PoolKey> symbols_;
  // By old function and address.
  consumer::KeyMap<std::pair<PoolKey, PoolKey>> instructions_;
  NewPlace uncached_;
  std::array<consumer::KeyMap<NewStack>, 2> stacks_;
  std::vector<LateModule*> unnamed_;
  std::vector<OldFrame> group_;
  std::string encoded_;
};

}  // namespace nfr::jfr
