#include "unwind/libunwind_cursor.hpp"

#include <libunwind.h>

#include "runtime/process/process_memory.hpp"

// Exported for remote unwinders, but declared in no installed header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace nfr {
namespace {

constexpr unsigned kCachedRows = 4096;
// libunwind may read damaged unwind data otherwise than compile_rule did, and meet an expression that loops.
// It fetches every byte of it anew, so a limit on reads ends any loop.
constexpr int kMaxReadsInStep = 1 << 20;

struct Target {
  Frame frame{};
  const StackSample* sample = nullptr;
  const ModuleMap* modules = nullptr;
  int reads_left = kMaxReadsInStep;
};

int find_function(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t* function, int with_rules,
                  void* argument) {
  const MappedModule* mapped = static_cast<Target*>(argument)->modules->find(pc);
  if (mapped == nullptr || mapped->module->frame_table().index().pairs.empty()) return -UNW_EINVAL;
  const FrameTable::Index& index = mapped->module->frame_table().index();
  unw_dyn_info_t table{};
  table.start_ip = mapped->start;
  table.end_ip = mapped->end;
  table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  table.u.rti.segbase = mapped->bias + index.base;
  table.u.rti.table_data = mapped->bias + index.address;
  table.u.rti.table_len = index.pairs.size() / sizeof(unw_word_t);
  // Any error but "no information" keeps libunwind from guessing, which is the walker's business.
  return UNW_OBJ(dwarf_search_unwind_table)(space, pc, &table, function, with_rules, argument) < 0
             ? -UNW_EINVAL
             : 0;
}

int read_memory(unw_addr_space_t, unw_word_t address, unw_word_t* value, int writing, void* argument) {
  auto& target = *static_cast<Target*>(argument);
  if (writing != 0 || target.reads_left == 0) return -UNW_EINVAL;
  target.reads_left--;
  if (const std::optional<Address> word = target.sample->word_at(address)) {
    *value = *word;
    return 0;
  }
  const MappedModule* mapped = target.modules->find(address);
  if (mapped == nullptr) return -UNW_EINVAL;
  // Zeros where the file has nothing: it reads whole words, and pointers that unwinding does not need.
  const ByteSpan bytes = mapped->module->file().bytes_at(address - mapped->bias);
  *value = 0;
  if (!bytes.empty()) std::memcpy(value, bytes.data(), std::min(bytes.size(), sizeof *value));
  return 0;
}

int read_register(unw_addr_space_t, unw_regnum_t number, unw_word_t* value, int writing, void* argument) {
  const Frame& frame = static_cast<Target*>(argument)->frame;
  const bool known = number == UNW_REG_IP || static_cast<unsigned>(number) < kCpuAbi.register_count;
  if (writing != 0 || !known) return -UNW_EBADREG;
  *value = number == UNW_REG_IP ? frame.pc : frame.registers[number];
  return 0;
}

unw_addr_space_t create_space() {
  unw_accessors_t accessors{};
  accessors.find_proc_info = find_function;
  accessors.access_mem = read_memory;
  accessors.access_reg = read_register;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int { return -UNW_ENOINFO; };
  accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
    return -UNW_EBADREG;
  };
  return unw_create_addr_space(&accessors, 0);
}

}  // namespace

struct LibunwindCursor::State {
  unw_addr_space_t space = create_space();
  unw_cursor_t cursor{};
  Target target;

  Address read(unw_regnum_t number) {
    unw_word_t value = 0;
    return unw_get_reg(&cursor, number, &value) == 0 ? value : 0;
  }
};

LibunwindCursor::LibunwindCursor(Caching caching) : state_(std::make_unique<State>()) {
  if (state_->space == nullptr) return;
  unw_set_caching_policy(state_->space, caching == Caching::kOn ? UNW_CACHE_GLOBAL : UNW_CACHE_NONE);
  if (caching == Caching::kOn) unw_set_cache_size(state_->space, kCachedRows, 0);
}

LibunwindCursor::~LibunwindCursor() {
  if (state_->space != nullptr) unw_destroy_addr_space(state_->space);
}

bool LibunwindCursor::start(const Frame& frame, const StackSample& sample, const ModuleMap& modules) {
  state_->target = {frame, &sample, &modules};
  return state_->space != nullptr && unw_init_remote(&state_->cursor, state_->space, &state_->target) == 0;
}

LibunwindCursor::Step LibunwindCursor::step() {
  state_->target.reads_left = kMaxReadsInStep;
  const int result = unw_step(&state_->cursor);
  return result > 0 ? Step::kMoved : result == 0 ? Step::kReachedRoot : Step::kFailed;
}

Address LibunwindCursor::pc() const { return state_->read(UNW_REG_IP); }

Address LibunwindCursor::value_of(unsigned dwarf_register) const {
  return state_->read(static_cast<unw_regnum_t>(dwarf_register));
}

}  // namespace nfr
