// dl_iterate_phdr takes the loader's lock, which a signal handler must not. So it is asked only at the start,
// for the way to the list that an ELF system's loader keeps for debuggers.

#include <link.h>

#include <bit>
#include <type_traits>

#include "posix/agent/system.hpp"

// The linker's name for this library's own dynamic section.
extern "C" [[gnu::visibility("hidden")]] char own_dynamic_section[] __asm__("_DYNAMIC");

namespace nfr::agent_port {
namespace {

constinit const r_debug* g_loader_state = nullptr;
constinit Address g_program_header = 0;
constinit Address g_loader_dynamic_section = 0;
// Some loaders keep their own entry last and add before it. Here it always comes second.
constinit const link_map* g_loader = nullptr;
constinit const link_map* g_own = nullptr;

using Segment = std::remove_cvref_t<decltype(*dl_phdr_info::dlpi_phdr)>;
// Systems have no name for it in common.
struct DynamicEntry {
  intptr_t tag;
  Address value;
};

std::span<const Segment> segments_of(const dl_phdr_info& module) {
  return {module.dlpi_phdr, module.dlpi_phnum};
}

Address dynamic_section_of(const dl_phdr_info& module) {
  for (const Segment& segment : segments_of(module)) {
    if (segment.p_type == PT_DYNAMIC) return module.dlpi_addr + segment.p_vaddr;
  }
  return 0;
}

// The program comes first.
int look_at_program(dl_phdr_info* program, size_t, void*) {
  for (const Segment& segment : segments_of(*program)) {
    if (segment.p_type == PT_LOAD && segment.p_offset == 0)
      g_program_header = program->dlpi_addr + segment.p_vaddr;
  }
  const auto* entry = reinterpret_cast<const DynamicEntry*>(dynamic_section_of(*program));
  for (; entry != nullptr && entry->tag != DT_NULL; entry++) {
    if (entry->tag == DT_DEBUG) g_loader_state = reinterpret_cast<const r_debug*>(entry->value);
  }
  return 1;
}

// It holds the function at which debuggers stop.
int look_for_loader(dl_phdr_info* module, size_t, void*) {
  const Address offset = std::bit_cast<Address>(g_loader_state->r_brk) - module->dlpi_addr;
  for (const Segment& segment : segments_of(*module)) {
    if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz)
      g_loader_dynamic_section = dynamic_section_of(*module);
  }
  return g_loader_dynamic_section != 0 ? 1 : 0;
}

const link_map* next_of(const link_map* module) { return __atomic_load_n(&module->l_next, __ATOMIC_ACQUIRE); }

void find_list() {
  dl_iterate_phdr(look_at_program, nullptr);
  if (g_loader_state == nullptr || g_loader_state->r_map == nullptr) return;
  dl_iterate_phdr(look_for_loader, nullptr);
  for (const link_map* module = g_loader_state->r_map->l_next; module != nullptr; module = module->l_next) {
    if (reinterpret_cast<Address>(module->l_ld) == g_loader_dynamic_section) g_loader = module;
    if (reinterpret_cast<const char*>(module->l_ld) == own_dynamic_section) g_own = module;
  }
}

}  // namespace

// Only the program and the loader are taken to stay.
void note_startup_modules() {}

ModuleHandle first_module() { return g_loader_state->r_map; }

ModuleHandle last_startup_module() { return g_loader != nullptr ? g_loader : first_module(); }

ModuleHandle next_module(ModuleHandle module) {
  if (module == first_module() && g_loader != nullptr) return g_loader;
  const link_map* next = next_of(static_cast<const link_map*>(module == g_loader ? first_module() : module));
  return next != nullptr && next == g_loader ? next_of(next) : next;
}

// The loader unlinks an entry before it frees it.
bool is_listed(ModuleHandle module) {
  const link_map* before = __atomic_load_n(&static_cast<const link_map*>(module)->l_prev, __ATOMIC_ACQUIRE);
  return before != nullptr && next_of(before) == module;
}

bool is_loader_unloading() { return g_loader_state->r_state == r_debug::RT_DELETE; }

LoadedModule describe_module(ModuleHandle handle) {
  const auto& module = *static_cast<const link_map*>(handle);
  const bool is_program = handle == first_module();
  const auto bias = std::bit_cast<Address>(module.l_addr);
  return {is_program || module.l_name == nullptr ? "" : module.l_name, bias,
          is_program ? g_program_header : bias, reinterpret_cast<Address>(module.l_ld)};
}

// A dlopen of the plain name finds the agent only where the loader looks anyway.
void answer_to_plain_name() {}

// The agent does not start while this is null, so the others may take the list for granted.
const char* agent_library() {
  if (g_loader_state == nullptr) find_list();
  return g_own != nullptr ? g_own->l_name : nullptr;
}

}  // namespace nfr::agent_port
