// The dynamic loader's list of modules, read without its lock.

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstring>

#include "linux/agent/libc_variant.hpp"
#include "posix/agent/system.hpp"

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
  Address strings = 0;
  for (const ElfW(Dyn)* entry = module.l_ld; entry != nullptr && entry->d_tag != DT_NULL; entry++) {
    // Some loaders relocate the entry and some do not.
    if (entry->d_tag == DT_STRTAB)
      strings = entry->d_un.d_ptr + (entry->d_un.d_ptr < module.l_addr ? module.l_addr : 0);
  }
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

bool has_loaded_modules() { return next_of(g_last_at_startup) != nullptr; }

void for_each_module(Modules which, bool (*visit)(const LoadedModule&, void*), void* argument) {
  const link_map* module = which == Modules::startup ? g_first : next_of(g_last_at_startup);
  for (; module != nullptr; module = module == g_last_at_startup ? nullptr : next_of(module)) {
    const Address header = module == g_first ? g_program_header : module->l_addr;
    if (!visit({path_of(*module), module->l_addr, header, reinterpret_cast<Address>(module->l_ld)}, argument))
      return;
  }
}

// The loader knows it by its path and its soname. It keeps any other name that has once led to the same file,
// and the agent's run path is its own directory.
void answer_to_plain_name() {
  constexpr char kName[] = "libnfr.so";
  if (std::strcmp(file_name(agent_library()), kName) == 0 &&
      dlopen(kName, RTLD_LAZY | RTLD_NOLOAD) == nullptr)
    dlerror();
}

const char* agent_library() { return own_module()->l_name; }

}  // namespace nfr::agent_port
