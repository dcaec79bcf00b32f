#pragma once

#include <cstdint>

namespace nfr::agent_port {

// The code of a USDT probe: a function that does nothing, whose argument points to the probe's values.
struct ProbeSite {
  // The instruction that a tracer replaces, and a return.
  uint8_t code[8];
  // For printf: how a tracer finds the value at that offset. Null where the port has no probes.
  const char* argument_format;
};

// A port in os_cpu replaces probe_site.cpp.
extern const ProbeSite kProbeSite;

}  // namespace nfr::agent_port
