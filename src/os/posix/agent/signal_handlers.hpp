#pragma once

#include <signal.h>

namespace nfr::agent_port {

void on_sampling_signal(int signal, siginfo_t* info, void* context);
void on_fault_signal(int signal, siginfo_t* info, void* context);

}  // namespace nfr::agent_port
