// The views that have the JDK's names. A heading is also the key in JSON, so it must not change.

#include "analysis/selection.hpp"
#include "report/view/query.hpp"

namespace nfr::report {
namespace {

using enum Query::Aggregate;
using enum Query::Order;
using enum Query::Shape;

Query allocation_by(std::string_view name, std::string_view title, std::string_view heading,
                    std::string_view path) {
  return {name,
          title,
          analysis::kAllocationEvents,
          kTable,
          path,
          {{heading, path},
           {"Allocated", analysis::kAllocationWeights, kSum},
           {"Allocation Pressure", analysis::kAllocationWeights, kShareOfSum}},
          1,
          kDescending,
          25};
}

// clang-format off
// The sum comes first, since it alone is right where short waits are sampled.
Query contention_by(std::string_view name, std::string_view title, std::string_view heading, std::string_view path,
                    std::string_view group_by) {
  return {name, title, "jdk.JavaMonitorEnter", kTable, group_by,
          {{heading, path}, {"Total", "duration", kSum}, {"Count", "duration", kCount}, {"Average", "duration", kAverage},
           {"P90", "duration", kP90}, {"Max", "duration", kMax}}, 1, kDescending, 25};
}

Query transfers_by(std::string_view name, std::string_view title, std::string_view event, Query::Column place,
                   std::string_view calls, Query::Column bytes) {
  return {name, title, event, kTable, place.path,
          {place, {calls, "duration", kCount}, bytes, {"Total Time", "duration", kSum}}, 2, kDescending, 25};
}

std::vector<Query> make_queries() {
  return {
      {"active-recordings", "Active Recordings", "jdk.ActiveRecording", kTable, "id,recordingStart",
       {{"Start", "recordingStart"}, {"Duration", "recordingDuration"}, {"Name", "name"},
        {"Destination", "destination"}, {"Max Age", "maxAge"}, {"Max Size", "maxSize"}}},
      {"active-settings", "Active Settings", "jdk.ActiveSetting", kTable, "#subject",
       {{"Event Type", "#subject"}, {"Enabled", "value", kLast, "name=enabled"},
        {"Threshold", "value", kLast, "name=threshold"}, {"Stack Trace", "value", kLast, "name=stackTrace"},
        {"Period", "value", kLast, "name=period"}, {"Cutoff", "value", kLast, "name=cutoff"},
        {"Throttle", "value", kLast, "name=throttle"}}},
      allocation_by("allocation-by-class", "Allocation by Class", "Object Type", "objectClass"),
      allocation_by("allocation-by-site", "Allocation by Site", "Function", "stackTrace"),
      allocation_by("allocation-by-thread", "Allocation by Thread", "Thread", "eventThread"),
      {"container-configuration", "Container Configuration", "jdk.ContainerConfiguration", kForm, "",
       {{"Container Type", "containerType"}, {"CPU Slice Period", "cpuSlicePeriod"}, {"CPU Quota", "cpuQuota"},
        {"CPU Shares", "cpuShares"}, {"Effective CPU Count", "effectiveCpuCount"},
        {"Memory Soft Limit", "memorySoftLimit"}, {"Memory Limit", "memoryLimit"},
        {"Memory and Swap Limit", "swapMemoryLimit"}, {"Container Host Total Memory", "hostTotalMemory"}}},
      {"container-cpu-throttling", "Container CPU Throttling", "jdk.ContainerCPUThrottling", kForm, "",
       {{"CPU Elapsed Slices", "cpuElapsedSlices"}, {"CPU Throttled Slices", "cpuThrottledSlices"},
        {"CPU Throttled Time", "cpuThrottledTime"}}},
      {"container-cpu-usage", "Container CPU Usage", "jdk.ContainerCPUUsage", kForm, "",
       {{"CPU Time", "cpuTime"}, {"CPU User Time", "cpuUserTime"}, {"CPU System Time", "cpuSystemTime"}}},
      {"container-memory-usage", "Container Memory Usage", "jdk.ContainerMemoryUsage", kForm, "",
       {{"Memory Fail Count", "memoryFailCount"}, {"Memory Usage", "memoryUsage"},
        {"Swap Memory Usage", "swapMemoryUsage"}}},
      {"contention-by-address", "Contention by Lock Address", "jdk.JavaMonitorEnter", kTable,
       "eventThread.osProcessId,address,monitorClass",
       {{"Address", "address"}, {"Class", "monitorClass"}, {"Threads", "eventThread.javaThreadId", kDistinct},
        {"Total", "duration", kSum}, {"Max Duration", "duration", kMax}}, 3, kDescending, 25},
      contention_by("contention-by-class", "Contention by Lock Class", "Lock Class", "monitorClass", "monitorClass"),
      contention_by("contention-by-site", "Contention by Site", "Function", "stackTrace", "stackTrace"),
      contention_by("contention-by-thread", "Contention by Thread", "Thread", "eventThread",
                    "eventThread,eventThread.osThreadId"),
      {"cpu-information", "CPU Information", "jdk.CPUInformation", kForm, "",
       {{"Type", "cpu"}, {"Sockets", "sockets"}, {"Cores", "cores"}, {"Hardware Threads", "hwThreads"},
        {"Description", "description"}}},
      {"cpu-load", "CPU Load Statistics", "jdk.CPULoad", kForm, "",
       {{"Program User (Minimum)", "jvmUser", kMin}, {"Program User (Average)", "jvmUser", kAverage},
        {"Program User (Maximum)", "jvmUser", kMax}, {"Program System (Minimum)", "jvmSystem", kMin},
        {"Program System (Average)", "jvmSystem", kAverage}, {"Program System (Maximum)", "jvmSystem", kMax},
        {"Machine Total (Minimum)", "machineTotal", kMin}, {"Machine Total (Average)", "machineTotal", kAverage},
        {"Machine Total (Maximum)", "machineTotal", kMax}}},
      {"cpu-load-samples", "CPU Load", "jdk.CPULoad", kTable, "",
       {{"Time", "startTime"}, {"Program User", "jvmUser"}, {"Program System", "jvmSystem"},
        {"Machine Total", "machineTotal"}}},
      {"environment-variables", "Environment Variables", "jdk.InitialEnvironmentVariable", kTable, "key,value",
       {{"Key", "key"}, {"Value", "value"}}},
      {"events-by-count", "Event Types by Count", "*", kTable, "#label",
       {{"Event Type", "#label"}, {"Count", "startTime", kCount}}, 1, kDescending},
      {"events-by-name", "Event Types by Name", "*", kTable, "#label",
       {{"Event Type", "#label"}, {"Count", "startTime", kCount}}},
      transfers_by("file-reads-by-path", "File Reads by Path", "jdk.FileRead", {"Path", "path"}, "Reads",
                   {"Total Read", "bytesRead", kSum}),
      transfers_by("file-writes-by-path", "File Writes by Path", "jdk.FileWrite", {"Path", "path"}, "Writes",
                   {"Total Written", "bytesWritten", kSum}),
      {"jvm-information", "Program Information", "jdk.JVMInformation", kForm, "",
       {{"PID", "pid"}, {"Start", "jvmStartTime"}, {"Recorder", "jvmName"}, {"Version", "jvmVersion"},
        {"Recorder Arguments", "jvmArguments"}, {"Command Line", "javaArguments"}}},
      {"native-libraries", "Native Libraries", "jdk.NativeLibrary", kTable, "name,baseAddress",
       {{"Name", "name"}, {"Base Address", "baseAddress"}, {"Top Address", "topAddress"},
        {"Build Id", "buildId"}}},
      {"recording", "Recording Information", "*", kForm, "",
       {{"Event Count", "startTime", kCount}, {"First Recorded Event", "startTime", kMin},
        {"Last Recorded Event", "startTime", kMax}, {"Length of Recorded Events", "startTime", kRange},
        {"Dump Reason", "reason", kLast, "jdk.DumpReason"}, {"Program End", "reason", kLast, "jdk.Shutdown"}}},
      transfers_by("socket-reads-by-host", "Socket Reads by Host", "jdk.SocketRead", {"Host", "host|address"}, "Reads",
                   {"Total Read", "bytesRead", kSum}),
      transfers_by("socket-writes-by-host", "Socket Writes by Host", "jdk.SocketWrite", {"Host", "host|address"},
                   "Writes", {"Total Written", "bytesWritten", kSum}),
      {"system-information", "System Information",
       "jdk.PhysicalMemory,jdk.OSInformation,jdk.VirtualizationInformation,jdk.CPUInformation", kForm, "",
       {{"Total Physical Memory Size", "totalSize"}, {"OS Version", "osVersion"}, {"Virtualization", "name"},
        {"CPU Type", "cpu"}, {"Number of Cores", "cores"}, {"Number of Hardware Threads", "hwThreads"},
        {"Number of Sockets", "sockets"}, {"CPU Description", "description"}}},
      {"system-processes", "Processes", "jdk.SystemProcess,jdk.ProcessStart", kTable, "pid",
       {{"First Observed", "startTime", kMin}, {"Last Observed", "startTime", kMax}, {"PID", "pid"},
        {"Command Line", "commandLine|command"}}},
      {"thread-cpu-load", "Thread CPU Load", "jdk.ThreadCPULoad", kTable, "eventThread,eventThread.osThreadId",
       {{"Thread", "eventThread"}, {"System", "system"}, {"User", "user"}, {"System (Average)", "system", kAverage},
        {"User (Average)", "user", kAverage}, {"Thread Id", "eventThread.osThreadId"}}, 4, kDescending},
      {"thread-start", "Thread Starts", "jdk.ThreadStart,jdk.ThreadEnd", kTable,
       "thread.osThreadId,thread.javaThreadId",
       {{"Start Time", "startTime", kMin, "jdk.ThreadStart"}, {"Thread", "thread"},
        {"Thread Id", "thread.osThreadId"}, {"Started By", "parentThread"}, {"Duration", "startTime", kLifetime}}},
      {"types", "Event Types", "*", kTable, "#name",
       {{"Name", "#name"}, {"Label", "#label"}, {"Count", "startTime", kCount}}},
  };
}
// clang-format on

}  // namespace

std::span<const Query> queries() {
  static const std::vector<Query> all = make_queries();
  return all;
}

}  // namespace nfr::report
