<?xml version="1.0" encoding="UTF-8"?>
<!--
  Every type that nfr writes. make/tools/generate_events.py turns it into the event writers and the type table.

  A type's id is its position, so a new one goes at the end. Other readers hard-code the order of the fields of
  the pooled types and of the jdk.* events: add a field only at the end, and never to ExecutionSample,
  ActiveSetting or a pooled type other than Thread.

  field:  type is a primitive, string or a type's name; pooled="true" stores a key; unit picks the annotations.
  event:  duration, thread and stack add the fields duration, eventThread and stackTrace; period and enabled are the
          default settings. fixed="true" cannot be turned off, since a recording would mislead without it.
-->
<metadata>
  <type name="jdk.types.Symbol" simple="true"><field name="string" type="string"/></type>
  <type name="jdk.types.FrameType" simple="true"><field name="description" type="string"/></type>
  <type name="jdk.types.ThreadState" simple="true"><field name="name" type="string"/></type>
  <type name="jdk.types.ThreadGroup" label="Process">
    <field name="parent" type="jdk.types.ThreadGroup" pooled="true"/>
    <field name="name" type="string"/>
  </type>
  <type name="java.lang.Thread" label="Thread">
    <field name="osName" type="string" label="OS Thread Name"/>
    <field name="osThreadId" type="long" label="OS Thread Id"/>
    <field name="javaName" type="string" label="Thread Name"/>
    <field name="javaThreadId" type="long" label="Thread Id"/>
    <field name="group" type="jdk.types.ThreadGroup" pooled="true" label="Process"/>
    <field name="osProcessId" type="long" label="OS Process Id"/>
  </type>
  <type name="jdk.types.ClassLoader" label="Build">
    <field name="type" type="java.lang.Class" pooled="true"/>
    <field name="name" type="jdk.types.Symbol" pooled="true" label="Build Id"/>
  </type>
  <type name="jdk.types.Package" label="Source File">
    <field name="name" type="jdk.types.Symbol" pooled="true" label="Path"/>
  </type>
  <type name="java.lang.Class" label="Module">
    <field name="classLoader" type="jdk.types.ClassLoader" pooled="true"/>
    <field name="name" type="jdk.types.Symbol" pooled="true"/>
    <field name="package" type="jdk.types.Package" pooled="true"/>
    <field name="modifiers" type="int"/>
  </type>
  <type name="jdk.types.Method" label="Function">
    <field name="type" type="java.lang.Class" pooled="true"/>
    <field name="name" type="jdk.types.Symbol" pooled="true"/>
    <field name="descriptor" type="jdk.types.Symbol" pooled="true"/>
    <field name="modifiers" type="int"/>
    <field name="hidden" type="boolean"/>
  </type>
  <type name="jdk.types.StackFrame">
    <field name="method" type="jdk.types.Method" pooled="true" label="Method"/>
    <field name="lineNumber" type="int" label="Line Number"/>
    <field name="bytecodeIndex" type="int" label="Place"/>
    <field name="type" type="jdk.types.FrameType" pooled="true" label="Frame Type"/>
  </type>
  <type name="jdk.types.StackTrace" label="Stack Trace">
    <field name="truncated" type="boolean" label="Truncated"/>
    <field name="frames" type="jdk.types.StackFrame" array="true" label="Stack Frames"/>
  </type>

  <event name="jdk.ExecutionSample" label="Method Profiling Sample" category="Program, Profiling" period="10 ms"
         description="One period of a thread's CPU time, in user code or in the system on its behalf">
    <field name="sampledThread" type="java.lang.Thread" pooled="true" label="Thread"/>
    <field name="stackTrace" type="jdk.types.StackTrace" pooled="true" label="Stack Trace"/>
    <field name="state" type="jdk.types.ThreadState" pooled="true" label="Thread State"/>
  </event>
  <event name="nfr.UnsampledCPU" label="Unsampled CPU" category="Program, Profiling" fixed="true"
         description="CPU time of the recorded processes that no sample stands for, since the last such event">
    <field name="cpuTime" type="long" unit="nanos" label="CPU Time"/>
    <field name="program" type="string" label="Program"/>
    <field name="cause" type="string" label="Cause"/>
  </event>
  <event name="jdk.ThreadStart" label="Thread Start" category="Program" thread="true" stack="true">
    <field name="thread" type="java.lang.Thread" pooled="true" label="New Thread"/>
    <field name="parentThread" type="java.lang.Thread" pooled="true" label="Parent Thread"/>
  </event>
  <event name="jdk.ThreadEnd" label="Thread End" category="Program" thread="true">
    <field name="thread" type="java.lang.Thread" pooled="true" label="Thread"/>
  </event>
  <event name="jdk.JVMInformation" label="Program Information" category="Program" period="beginChunk">
    <field name="jvmName" type="string" label="Recorder Name"/>
    <field name="jvmVersion" type="string" label="Recorder Version"/>
    <field name="jvmArguments" type="string" label="Recorder Arguments"/>
    <field name="jvmFlags" type="string" label="Recorder Flags"/>
    <field name="javaArguments" type="string" label="Command Line"/>
    <field name="jvmStartTime" type="long" unit="epoch-millis" label="Start Time"/>
    <field name="pid" type="long" label="Process Identifier"/>
  </event>
  <event name="nfr.SampleSource" label="Sample Source" category="Flight Recorder" period="beginChunk" fixed="true">
    <field name="source" type="string" label="Source"/>
    <field name="reason" type="string" label="Reason"/>
  </event>
  <event name="jdk.ProcessStart" label="Process Start" category="Operating System" thread="true" stack="true"
         description="A recorded process was forked, or began to run a program">
    <field name="pid" type="long" label="Process Id"/>
    <field name="directory" type="string" label="Directory"/>
    <field name="command" type="string" label="Command"/>
    <field name="parentPid" type="long" label="Parent Process Id"/>
    <field name="forked" type="boolean" label="Forked"/>
  </event>
  <event name="jdk.SystemProcess" label="Recorded Process" category="Operating System" period="everyChunk">
    <field name="pid" type="string" label="Process Identifier"/>
    <field name="commandLine" type="string" label="Command Line"/>
    <field name="titleOf" type="string" label="Title Of"
           description="The program's name, if the command line is a title that it has given itself"/>
  </event>
  <event name="jdk.InitialEnvironmentVariable" label="Initial Environment Variable" category="Operating System"
         period="beginChunk" enabled="false">
    <field name="key" type="string" label="Key"/>
    <field name="value" type="string" label="Value"/>
  </event>
  <event name="jdk.NativeLibrary" label="Native Library" category="Program" period="everyChunk">
    <field name="name" type="string" label="Name"/>
    <field name="baseAddress" type="long" unit="address" label="Base Address"/>
    <field name="topAddress" type="long" unit="address" label="Top Address"/>
    <field name="buildId" type="string" label="Build Id"/>
    <field name="pid" type="long" label="Process Id"/>
  </event>
  <event name="jdk.OSInformation" label="OS Information" category="Operating System" period="beginChunk">
    <field name="osVersion" type="string" label="OS Version"/>
  </event>
  <event name="jdk.VirtualizationInformation" label="Virtualization Information" category="Operating System"
         period="beginChunk">
    <field name="name" type="string" label="Name"/>
  </event>
  <event name="jdk.CPUInformation" label="CPU Information" category="Operating System, Processor" period="beginChunk">
    <field name="cpu" type="string" label="Type"/>
    <field name="description" type="string" label="Description"/>
    <field name="sockets" type="int" unit="unsigned" label="Sockets"/>
    <field name="cores" type="int" unit="unsigned" label="Cores"/>
    <field name="hwThreads" type="int" unit="unsigned" label="Hardware Threads"/>
  </event>
  <event name="jdk.CPULoad" label="CPU Load" category="Operating System, Processor" period="1 s"
         description="Of all recorded processes together; 100% is every processor of the machine">
    <field name="jvmUser" type="float" unit="share" label="Program User"/>
    <field name="jvmSystem" type="float" unit="share" label="Program System"/>
    <field name="machineTotal" type="float" unit="share" label="Machine Total"/>
  </event>
  <event name="jdk.ThreadCPULoad" label="Thread CPU Load" category="Operating System, Processor" thread="true"
         period="1 s" description="100% is every processor of the machine">
    <field name="user" type="float" unit="share" label="User Mode CPU Load"/>
    <field name="system" type="float" unit="share" label="System Mode CPU Load"/>
  </event>
  <event name="jdk.ThreadContextSwitchRate" label="Thread Context Switch Rate" category="Operating System, Processor"
         period="10 s">
    <field name="switchRate" type="float" unit="hertz" label="Switch Rate"/>
  </event>
  <event name="jdk.PhysicalMemory" label="Physical Memory" category="Operating System, Memory" period="everyChunk">
    <field name="totalSize" type="long" unit="bytes" label="Total Size"/>
    <field name="usedSize" type="long" unit="bytes" label="Used Size"/>
  </event>
  <event name="jdk.ResidentSetSize" label="Resident Set Size" category="Program, Memory" period="1 s"
         description="Of the recorded processes together. A page that they share counts once">
    <field name="size" type="long" unit="bytes" label="Resident Set Size"/>
    <field name="peak" type="long" unit="bytes" label="Resident Set Size Peak Value"/>
  </event>
  <event name="jdk.ContainerConfiguration" label="Container Configuration" category="Operating System"
         period="beginChunk">
    <field name="containerType" type="string" label="Container Type"/>
    <field name="cpuSlicePeriod" type="long" unit="micros" label="CPU Slice Period"/>
    <field name="cpuQuota" type="long" unit="micros" label="CPU Quota"/>
    <field name="cpuShares" type="long" label="CPU Shares"/>
    <field name="effectiveCpuCount" type="long" label="Effective CPU Count"/>
    <field name="memorySoftLimit" type="long" unit="bytes" label="Memory Soft Limit"/>
    <field name="memoryLimit" type="long" unit="bytes" label="Memory Limit"/>
    <field name="swapMemoryLimit" type="long" unit="bytes" label="Memory and Swap Limit"/>
    <field name="hostTotalMemory" type="long" unit="bytes" label="Container Host Total Memory"/>
    <field name="hostTotalSwapMemory" type="long" unit="bytes" label="Container Host Total Swap Memory"/>
  </event>
  <event name="jdk.ContainerCPUUsage" label="Container CPU Usage" category="Operating System, Processor" period="30 s">
    <field name="cpuTime" type="long" unit="nanos" label="CPU Time"/>
    <field name="cpuUserTime" type="long" unit="nanos" label="CPU User Time"/>
    <field name="cpuSystemTime" type="long" unit="nanos" label="CPU System Time"/>
  </event>
  <event name="jdk.ContainerCPUThrottling" label="Container CPU Throttling" category="Operating System, Processor"
         period="30 s">
    <field name="cpuElapsedSlices" type="long" label="CPU Elapsed Slices"/>
    <field name="cpuThrottledSlices" type="long" label="CPU Throttled Slices"/>
    <field name="cpuThrottledTime" type="long" unit="nanos" label="CPU Throttled Time"/>
  </event>
  <event name="jdk.ContainerMemoryUsage" label="Container Memory Usage" category="Operating System, Memory" period="30 s">
    <field name="memoryFailCount" type="long" label="Memory Fail Count"/>
    <field name="memoryUsage" type="long" unit="bytes" label="Memory Usage"/>
    <field name="swapMemoryUsage" type="long" unit="bytes" label="Swap Memory Usage"/>
  </event>
  <event name="jdk.ActiveRecording" label="Flight Recording" category="Flight Recorder">
    <field name="id" type="long" label="Id"/>
    <field name="name" type="string" label="Name"/>
    <field name="destination" type="string" label="Destination"/>
    <field name="disk" type="boolean" label="To Disk"/>
    <field name="maxAge" type="long" unit="millis" label="Max Age"/>
    <field name="flushInterval" type="long" unit="millis" label="Flush Interval"/>
    <field name="maxSize" type="long" unit="bytes" label="Max Size"/>
    <field name="recordingStart" type="long" unit="epoch-millis" label="Start Time"/>
    <field name="recordingDuration" type="long" unit="millis" label="Recording Duration"/>
  </event>
  <event name="jdk.ActiveSetting" label="Recording Setting" category="Flight Recorder" fixed="true">
    <field name="id" type="long" label="Event Id"/>
    <field name="name" type="string" label="Setting Name"/>
    <field name="value" type="string" label="Setting Value"/>
  </event>
  <event name="jdk.DataLoss" label="Data Loss" category="Flight Recorder" fixed="true">
    <field name="amount" type="long" unit="bytes" label="Amount"/>
    <field name="total" type="long" unit="bytes" label="Total"/>
    <field name="samples" type="long" label="Samples"/>
    <field name="reason" type="string" label="Reason"/>
    <field name="events" type="long" label="Application Events"/>
  </event>
  <event name="nfr.Notice" label="Notice" category="Flight Recorder" fixed="true"
         description="Something that has hindered the recorder. What was dropped is counted in Data Loss">
    <field name="text" type="string" label="Text"/>
  </event>
  <event name="jdk.DumpReason" label="Recording Reason" category="Flight Recorder" fixed="true">
    <field name="reason" type="string" label="Reason"/>
    <field name="recordingId" type="int" label="Recording Id"/>
  </event>
  <event name="jdk.Shutdown" label="Program End" category="Program" thread="true" stack="true" fixed="true">
    <field name="reason" type="string" label="Reason"/>
    <field name="signal" type="string" label="Signal"/>
  </event>
  <event name="nfr.Crash" label="Crash" category="Program" thread="true" stack="true" fixed="true"
         description="A fault that the program has no handler for, or a call of abort">
    <field name="signal" type="string" label="Signal"/>
    <field name="code" type="int" label="Signal Code"/>
    <field name="address" type="long" unit="address" label="Fault Address"/>
  </event>
  <event name="nfr.WallClockSample" label="Wall Clock Sample" category="Program, Profiling" duration="true"
         thread="true" stack="true" period="20 ms" enabled="false"
         description="A share of a thread's elapsed time: in one wait, running, or waiting for a processor">
    <field name="state" type="jdk.types.Symbol" pooled="true" label="State"/>
    <field name="systemCall" type="jdk.types.Symbol" pooled="true" label="System Call"/>
    <field name="waitChannel" type="jdk.types.Symbol" pooled="true" label="Wait Channel"/>
    <field name="leafPlace" type="int" label="Place of the First Frame"/>
  </event>
  <event name="nfr.InstructionSamples" label="Instruction Samples" category="Program, Profiling"
         description="How many CPU samples were taken at one instruction, since the last such event">
    <field name="function" type="jdk.types.Method" pooled="true" label="Function"/>
    <field name="inlined" type="jdk.types.Method" pooled="true" label="Innermost Inlined Function"/>
    <field name="buildId" type="jdk.types.Symbol" pooled="true" label="Build Id"/>
    <field name="address" type="long" unit="address" label="Address in the File"/>
    <field name="samples" type="long" label="Samples"/>
  </event>
  <event name="nfr.EventsThrottled" label="Events Throttled" category="Flight Recorder" fixed="true"
         description="How many of the program's events a throttle has left out, since the last such event">
    <field name="name" type="string" label="Event Type"/>
    <field name="count" type="long" label="Left Out"/>
  </event>
  <event name="nfr.PageFaults" label="Page Faults" category="Program, Memory" period="1 s"
         description="Of the recorded processes, since the last period. A period without any has no event">
    <field name="minorFaults" type="long" label="Minor Faults"/>
    <field name="majorFaults" type="long" label="Major Faults"/>
  </event>
  <event name="nfr.ThreadStates" label="Thread States" category="Program, Profiling" duration="true" thread="true"
         description="What nfr top saw of a thread">
    <field name="cpuTime" type="long" unit="nanos" label="CPU Time"/>
    <field name="queueDelay" type="long" unit="nanos" label="Run Queue Delay"/>
    <field name="running" type="float" unit="share" label="Running"/>
    <field name="sleeping" type="float" unit="share" label="Sleeping"/>
    <field name="diskWait" type="float" unit="share" label="Disk Wait"/>
    <field name="waitChannel" type="jdk.types.Symbol" pooled="true" label="Commonest Wait Channel"/>
  </event>
  <event name="nfr.SourceChange" label="Source Change" category="Flight Recorder" fixed="true"
         description="A process is not sampled as the others are">
    <field name="pid" type="long" label="Process Id"/>
    <field name="program" type="string" label="Program"/>
    <field name="source" type="string" label="Source"/>
    <field name="reason" type="string" label="Reason"/>
  </event>
  <event name="nfr.CodeAddresses" label="Code Addresses" category="Program, Profiling" fixed="true"
         description="The addresses of this chunk's frames in their files, by which they can be named afterwards">
    <field name="addresses" type="string" label="Addresses"
           description="A function's key, and the addresses of its next places, as in 1a:57e0,57f4 1b:6000"/>
  </event>
  <event name="nfr.CodeSegment" label="Code Segment" category="Program" fixed="true"
         description="Where the code of a Native Library is mapped">
    <field name="buildId" type="jdk.types.Symbol" pooled="true" label="Build Id"/>
    <field name="baseAddress" type="long" unit="address" label="Base Address"/>
    <field name="address" type="long" unit="address" label="Address"/>
    <field name="addressInFile" type="long" unit="address" label="Address in the File"/>
    <field name="offsetInFile" type="long" unit="address" label="Offset in the File"/>
  </event>
  <event name="jdk.ObjectAllocationSample" label="Allocation Sample" category="Program, Memory" thread="true"
         stack="true" enabled="false">
    <field name="objectClass" type="java.lang.Class" pooled="true" label="Kind and Size"
           description="As in malloc[48], mmap[1048576] or pool[64]. The size is rounded to within 2%"/>
    <field name="weight" type="long" unit="bytes" label="Sample Weight"
           description="The allocated bytes that the sample stands for"/>
  </event>
  <event name="nfr.HeapSummary" label="Heap Summary" category="Program, Memory" thread="true" fixed="true"
         description="Opens a snapshot of one process's live heap, whose Live Heap events have the same start time">
    <field name="pid" type="long" label="Process Id"/>
    <field name="program" type="string" label="Program"/>
    <field name="bytes" type="long" unit="bytes" label="Live Bytes"/>
    <field name="blocks" type="long" label="Live Blocks"/>
    <field name="tracked" type="long" unit="nanos" label="Tracked For"
           description="For how long allocations have been sampled, and so the greatest age"/>
    <field name="sampleBytes" type="long" unit="bytes" label="Bytes Between Samples"/>
    <field name="end" type="string" label="End"
           description="Empty while the program runs. Then exit, exec, crash or killed, or off if tracking has ended"/>
    <field name="problem" type="string" label="Problem" description="Why allocations are not seen, if they are not"/>
  </event>
  <event name="nfr.LiveHeap" label="Live Heap" category="Program, Memory" thread="true" stack="true" period="10 s"
         fixed="true" description="The blocks from one stack, of about one age, that are not freed">
    <field name="bytes" type="long" unit="bytes" label="Live Bytes"/>
    <field name="blocks" type="long" label="Live Blocks"/>
    <field name="samples" type="long" label="Samples"/>
    <field name="oldest" type="long" unit="nanos" label="Age of the Oldest"/>
    <field name="youngest" type="long" unit="nanos" label="Age of the Youngest"/>
  </event>
  <event name="jdk.JavaMonitorEnter" label="Lock Wait" category="Program, Locks" duration="true" thread="true"
         stack="true" enabled="false"
         description="A wait for a lock. One that lasts exactly the threshold stands for that much of shorter waits">
    <field name="monitorClass" type="java.lang.Class" pooled="true" label="Lock"
           description="Its symbol, or else its type"/>
    <field name="previousOwner" type="java.lang.Thread" pooled="true" label="Holder"/>
    <field name="address" type="long" unit="address" label="Lock Address"/>
  </event>
  <event name="nfr.LockHeld" label="Lock Held" category="Program, Locks" thread="true" stack="true" fixed="true"
         description="A thread releases a lock for which others have waited. It is sampled as the waits are">
    <field name="monitorClass" type="java.lang.Class" pooled="true" label="Lock"/>
    <field name="address" type="long" unit="address" label="Lock Address"/>
    <field name="waited" type="long" unit="nanos" label="Time that Others Waited"/>
  </event>
  <event name="jdk.ThreadPark" label="Futex Wait" category="Program, Locks" duration="true" thread="true" stack="true"
         description="A wait that looks like one for a lock, in code without the names to prove it">
    <field name="parkedClass" type="java.lang.Class" pooled="true" label="Kind"/>
    <field name="timeout" type="long" unit="nanos" label="Timeout"/>
    <field name="until" type="long" unit="epoch-millis" label="Until"/>
    <field name="address" type="long" unit="address" label="Address"/>
  </event>
  <event name="jdk.FileRead" label="File Read" category="Program, I/O" duration="true" thread="true" stack="true"
         enabled="false">
    <field name="path" type="string" label="Path"/>
    <field name="bytesRead" type="long" unit="bytes" label="Bytes Read"/>
    <field name="endOfFile" type="boolean" label="End of File"/>
  </event>
  <event name="jdk.FileWrite" label="File Write" category="Program, I/O" duration="true" thread="true" stack="true"
         enabled="false">
    <field name="path" type="string" label="Path"/>
    <field name="bytesWritten" type="long" unit="bytes" label="Bytes Written"/>
  </event>
  <event name="jdk.FileForce" label="File Sync" category="Program, I/O" duration="true" thread="true" stack="true"
         enabled="false">
    <field name="path" type="string" label="Path"/>
    <field name="metaData" type="boolean" label="With Metadata"/>
  </event>
  <event name="jdk.SocketRead" label="Socket Read" category="Program, I/O" duration="true" thread="true" stack="true"
         enabled="false">
    <field name="host" type="string" label="Remote Host"/>
    <field name="address" type="string" label="Remote Address"/>
    <field name="port" type="int" label="Remote Port"/>
    <field name="timeout" type="long" unit="millis" label="Timeout"/>
    <field name="bytesRead" type="long" unit="bytes" label="Bytes Read"/>
    <field name="endOfStream" type="boolean" label="End of Stream"/>
  </event>
  <event name="jdk.SocketWrite" label="Socket Write" category="Program, I/O" duration="true" thread="true" stack="true"
         enabled="false">
    <field name="host" type="string" label="Remote Host"/>
    <field name="address" type="string" label="Remote Address"/>
    <field name="port" type="int" label="Remote Port"/>
    <field name="bytesWritten" type="long" unit="bytes" label="Bytes Written"/>
  </event>
  <event name="nfr.InterpreterStacks" label="Interpreter Stacks" category="Program, Profiling" fixed="true"
         description="How many stacks had an interpreter's code, since the last such event">
    <field name="interpreter" type="string" label="Interpreter"/>
    <field name="stacks" type="long" label="Stacks"/>
    <field name="nativeOnly" type="long" label="Native Only" description="Those whose chain was torn or could not be placed"/>
  </event>
  <event name="nfr.PageFaultSample" label="Page Fault Sample" category="Program, Counters" thread="true"
         stack="true" enabled="false">
    <field name="weight" type="long" label="Page Faults"/>
  </event>
  <event name="nfr.ContextSwitchSample" label="Context Switch Sample" category="Program, Counters" thread="true"
         stack="true" enabled="false">
    <field name="weight" type="long" label="Context Switches"/>
  </event>
  <event name="nfr.CycleSample" label="Cycle Sample" category="Program, Counters" thread="true"
         stack="true" enabled="false">
    <field name="weight" type="long" label="Cycles"/>
  </event>
  <event name="nfr.RetiredInstructionSample" label="Retired Instruction Sample" category="Program, Counters" thread="true"
         stack="true" enabled="false">
    <field name="weight" type="long" label="Instructions"/>
  </event>
  <event name="nfr.CacheMissSample" label="Cache Miss Sample" category="Program, Counters" thread="true"
         stack="true" enabled="false">
    <field name="weight" type="long" label="Cache Misses"/>
  </event>
  <event name="nfr.BranchMissSample" label="Branch Miss Sample" category="Program, Counters" thread="true"
         stack="true" enabled="false">
    <field name="weight" type="long" label="Branch Misses"/>
  </event>
</metadata>
