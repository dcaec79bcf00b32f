// The dynamic loader's list of modules, read without its lock.

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "linux/agent/libc_variant.hpp"
#include "linux/agent/symbol_lookup.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent_address.hpp"

// Weak, as musl has none. It never unloads a library.
extern "C" [[gnu::weak, gnu::visibility("default")]] r_debug loader_state __asm__("_r_debug");

namespace nfr::agent_port {
namespace {

constinit const link_map* g_own = nullptr;
constinit const link_map* g_first = nullptr;
// It and all before it stay loaded for the life of the process.
constinit const link_map* g_last_at_startup = nullptr;
constinit Address g_program_header = 0;
constinit Address g_system_image = 0;

const link_map* own_module() {
  if (g_own == nullptr) g_own = find_own_module();
  return g_own;
}

const link_map* next_of(const link_map* module) { return __atomic_load_n(&module->l_next, __ATOMIC_ACQUIRE); }

const char* file_name(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash != nullptr ? slash + 1 : path;
}

const char* path_of(const link_map& module) {
  if (&module == g_first || module.l_name == nullptr) return "";
  // musl gives it no name, which would pass for the program's.
  return module.l_addr == g_system_image ? "linux-vdso.so.1" : module.l_name;
}

bool depends_on(const link_map& module, const char* name) {
  const Address strings = dynamic_address(module, DT_STRTAB);
  for (const ElfW(Dyn)* entry = module.l_ld; strings != 0 && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag != DT_NEEDED) continue;
    if (std::strcmp(file_name(reinterpret_cast<const char*>(strings + entry->d_un.d_val)), name) == 0)
      return true;
  }
  return false;
}

bool is_dependency_of_earlier(const link_map& module) {
  const char* name = file_name(module.l_name);
  for (const link_map* earlier = g_first; earlier != &module; earlier = earlier->l_next) {
    if (depends_on(*earlier, name)) return true;
  }
  return false;
}

}  // namespace

// The end of the list will not do: a library that started before the agent may have used dlopen.
void note_startup_modules() {
  g_program_header = getauxval(AT_PHDR) & ~static_cast<Address>(getpagesize() - 1);
  g_system_image = getauxval(AT_SYSINFO_EHDR);
  g_last_at_startup = own_module();
  for (g_first = own_module(); g_first->l_prev != nullptr;) g_first = g_first->l_prev;
  for (const link_map* module = own_module(); module != nullptr; module = module->l_next) {
    // musl lists the vDSO last.
    if (module->l_addr == getauxval(AT_BASE) || module->l_addr == g_system_image) g_last_at_startup = module;
  }
  while (g_last_at_startup->l_next != nullptr && is_dependency_of_earlier(*g_last_at_startup->l_next)) {
    g_last_at_startup = g_last_at_startup->l_next;
  }
}

ModuleHandle first_module() { return g_first; }

ModuleHandle last_startup_module() { return g_last_at_startup; }

ModuleHandle next_module(ModuleHandle module) { return next_of(static_cast<const link_map*>(module)); }

// The loader unlinks an entry before it frees it.
bool is_listed(ModuleHandle module) {
  const link_map* before = __atomic_load_n(&static_cast<const link_map*>(module)->l_prev, __ATOMIC_ACQUIRE);
  return before != nullptr && next_of(before) == module;
}

bool is_loader_unloading() {
  constexpr int kDeleting = 2;
  return &loader_state != nullptr && static_cast<int>(loader_state.r_state) == kDeleting;
}

LoadedModule describe_module(ModuleHandle handle) {
  const auto& module = *static_cast<const link_map*>(handle);
  return {path_of(module), module.l_addr, &module == g_first ? g_program_header : module.l_addr,
          reinterpret_cast<Address>(module.l_ld)};
}

// The loader knows it by its path and its soname. It keeps any other name that has once led to the same file,
// and the agent's run path is its own directory.
void answer_to_plain_name() {
  constexpr char kName[] = "libnfr.so";
  // Valgrind would report what the loader does for that as the program's errors and leaks.
  const char* preloaded = std::getenv(os::kPreloadVariable);
  if (preloaded != nullptr && std::strstr(preloaded, "/vgpreload_") != nullptr) return;
  if (std::strcmp(file_name(agent_library()), kName) == 0 && libc().dlopen != nullptr &&
      libc().dlopen(kName, RTLD_LAZY | RTLD_NOLOAD) == nullptr)
    libc().dlerror();
}

const char* agent_library() { return own_module() != nullptr ? own_module()->l_name : nullptr; }

}  // namespace nfr::agent_port
