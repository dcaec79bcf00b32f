#pragma once

// What an agent tells its recorder. Changing any layout here needs a new RingControl::kVersion.

#include "interpreters/chain.hpp"
#include "runtime/agent/sample_origin.hpp"
#include "runtime/cpu/cpu_abi.hpp"
#include "transport/brief_children.hpp"
#include "utilities/time.hpp"

namespace nfr {

enum class RecordKind : uint32_t {
  kUnfinished,
  kPadding,
  kProcessStart,
  kThreadStart,
  kThreadName,
  kThreadEnd,
  kModule,
  kSample,
  kCrash,
  kExit,
  kFork,
  kModuleUnloaded,
  kProcessEnd,
  kExec,
  kAllocation,
  kLockWait,
  kLockRelease,
  kSlowCall,
  kCode,
  kChainFrames,
  kEventChain,
};

inline constexpr size_t kThreadNameSize = 32;

// Followed by the executable's path, the working directory and the arguments, each ended by a NUL.
struct ProcessStartRecord {
  static constexpr RecordKind kKind = RecordKind::kProcessStart;
  Nanos time;
  // As it knows them. In a container the recorder has other ids.
  ProcessId process;
  ProcessId parent;
  uint32_t forked;
  uint32_t text_size;
  ChildKind kind;
};

struct ThreadStartRecord {
  static constexpr RecordKind kKind = RecordKind::kThreadStart;
  Nanos time;
  ThreadId thread;
  ThreadId parent;
  char name[kThreadNameSize];
};

struct ThreadNameRecord {
  static constexpr RecordKind kKind = RecordKind::kThreadName;
  ThreadId thread;
  char name[kThreadNameSize];
};

struct ThreadEndRecord {
  static constexpr RecordKind kKind = RecordKind::kThreadEnd;
  Nanos time;
  ThreadId thread;
  Nanos user_time;
  Nanos system_time;
};

// The agent tells of each module that is loaded or unloaded, ahead of the samples that depend on it. A new
// module also replaces those that it overlaps. Each sample says how far the telling has come.
enum class ModuleKnowledge : uint32_t {
  kComplete,
  // Some that are loaded have not been told yet.
  kPartial,
  // They were changing too fast. Only those that the program started with are sure.
  kUnsettled,
};

// Followed by kHeadSize bytes for the start of the mapped file, which identify it, and then the path.
struct ModuleRecord {
  static constexpr RecordKind kKind = RecordKind::kModule;
  static constexpr size_t kHeadSize = 1024;
  // The program started with it, so it never leaves.
  uint32_t is_permanent;
  uint32_t has_head;
  Address bias;
  Address dynamic_section;
};

struct ModuleUnloadedRecord {
  static constexpr RecordKind kKind = RecordKind::kModuleUnloaded;
  Address dynamic_section;
};

// The outer end of a thread's own stack, in blocks that are counted from the top. One that is as it was last
// sent is left out.
struct StackBlocks {
  static constexpr size_t kSize = 1024;
  static constexpr uint32_t kMaxCount = 32;

  uint32_t count;
  // A bit for each block.
  uint32_t omitted;
  // Counts the thread's captures that have blocks, so that a missed one shows.
  uint32_t sequence;
};

// An interpreter's function, ahead of the first chain that has it. Its parts follow.
struct CodeRecord {
  static constexpr RecordKind kKind = RecordKind::kCode;
  // Its key is 0 if the parts could not be read.
  interpreters::CodeHead head;
};

// Followed by some frames of a chain, ahead of the record that the chain belongs to.
struct ChainFramesRecord {
  static constexpr RecordKind kKind = RecordKind::kChainFrames;
  ThreadId thread;
  // How many of the chain's frames have come before these.
  uint32_t first;
  uint32_t count;
};

// The chain of an application event, whose native stack travels with the event.
struct EventChainRecord {
  static constexpr RecordKind kKind = RecordKind::kEventChain;
  ThreadId thread;
  // As the event has it.
  uint64_t end_ticks;
  interpreters::ChainSummary chain;
};

// A thread at one moment. The record that holds it is followed by `stack_size` bytes from `stack_address` up,
// and then by the blocks above those, outermost first, or by `outer_size` bytes from the end of the chain's
// gap.
struct CapturedStack {
  Nanos time;
  ThreadId thread;
  ModuleKnowledge modules;
  uint32_t stack_size;
  uint32_t outer_size;
  StackBlocks blocks;
  // Its frames are the last that the thread has sent.
  interpreters::ChainSummary chain;
  Address stack_address;
  Frame top;
};

struct SampleRecord {
  static constexpr RecordKind kKind = RecordKind::kSample;
  // The CPU time that the agent's timer has counted since the thread's last sample.
  Nanos weight;
  SampleOrigin origin;
  CapturedStack capture;
};

struct CrashRecord {
  static constexpr RecordKind kKind = RecordKind::kCrash;
  int32_t signal;
  int32_t code;
  Address address;
  CapturedStack capture;
};

// The process is about to fork, so the recorder should not leave before the child has called.
struct ForkRecord {
  static constexpr RecordKind kKind = RecordKind::kFork;
  Nanos time;
};

// The process, or else a child of it, is about to run another program.
struct ExecRecord {
  static constexpr RecordKind kKind = RecordKind::kExec;
  uint32_t is_own;
  // Of a program that is static, and so will not report its own name.
  char static_name[kThreadNameSize];
};

// The process is about to end, and has used this much.
struct ProcessEndRecord {
  static constexpr RecordKind kKind = RecordKind::kProcessEnd;
  Nanos cpu_time;
};

// The process is in exit(), and waits a little for the recorder to close its ring.
struct ExitRecord {
  static constexpr RecordKind kKind = RecordKind::kExit;
  static constexpr int64_t kUnknownStatus = INT64_MIN;
  int64_t status;
};

}  // namespace nfr
