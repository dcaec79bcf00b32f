#pragma once

#include "jfr/process/process_events.hpp"
#include "jfr/process/resource_account.hpp"
#include "jfr/process/scope.hpp"
#include "jfr/process/source_changes.hpp"
#include "jfr/process/unsampled_account.hpp"
#include "jfr/stacks/sample_writer.hpp"
#include "jfr/stacks/stack_resolver.hpp"

namespace nfr::jfr {

// All that lies between the sources and the chunk. A source tells `processes` what has happened, gives each
// capture to `resolver`, and hands the resulting stack to `samples` or, for an event of its own, to `stacks`.
struct Pipeline {
  // Debug files are looked for in `debug_directories`, then in the system's.
  Pipeline(ChunkWriter& chunk_writer, const Settings& current,
           const std::vector<std::string>& debug_directories = {},
           const Clock& recorder_clock = system_clock())
      : writer(chunk_writer),
        settings(current),
        clock(recorder_clock),
        stacks(writer, stack_table, debug_directories) {
    stacks.set_interpreters(resolver.interpreters());
  }
  Pipeline(const Pipeline&) = delete;

  ChunkWriter& writer;
  // Everything is off while no chunk is open.
  const Settings& settings;
  const Clock& clock;
  CPUPerformanceInterface counters;
  ModuleCache modules;
  LossLog losses{writer, settings};

  ProcessTable processes;
  Scope scope{processes};
  ResourceAccount resources{processes, counters};
  UnsampledAccount unsampled{processes};
  SourceChanges source_changes{processes, writer};
  ProcessEvents process_events{processes, writer, settings};

  StackTable stack_table;
  StackResolver resolver{processes, modules, stack_table};
  StackWriter stacks;
  SampleWriter samples{writer, settings, stacks, losses};

  // Processes whose agents have said that they have events of their own. They need not be in the table.
  std::vector<ProcessId> event_callers;
  // Set while there is an agent source. Gives the interpreter's frames of an application event, which travel
  // in the agent's ring; nothing if they have not come.
  std::function<std::optional<Chain>(ProcessId, ThreadId inner_thread, uint64_t end_ticks)> take_event_chain;
};

}  // namespace nfr::jfr
