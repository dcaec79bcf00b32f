// parse_cpuinfo FILE: prints what this port makes of the file, taken as the text of /proc/cpuinfo.

#include <cstdio>

#include "linux/cpu_model.hpp"
#include "linux/procfs.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string text = nfr::os::read_system_file(argv[1]);
  if (text.empty()) {
    std::fprintf(stderr, "%s is empty or cannot be read\n", argv[1]);
    return 1;
  }
  const nfr::Result<nfr::os::CpuModel> model = nfr::os::pd_parse_cpuinfo(text);
  if (!model) {
    std::puts("not implemented");
    return 0;
  }
  if (!model->name.empty()) std::printf("Name: %s\n", model->name.c_str());
  if (!model->hypervisor.empty()) std::printf("Hypervisor: %s\n", model->hypervisor.c_str());
  std::fputs(model->details.c_str(), stdout);
  return 0;
}
