"""The events and the JDK's views of them, against what the system and the program say themselves."""

import os
import re
import stat
import subprocess
import time
from pathlib import Path

import pytest

from recorded import functions, instant, of_type, program, record, seconds

SECRET = "not-for-the-recording"
MEGABYTE = 1 << 20


def output_of(*command):
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})


def fields(text):
    return dict(re.findall(r"^\s*([^:\n]+):\s+(.*\S)", text, re.MULTILINE))


def system_number(file, name):
    return int(re.search(rf"^{name}:? +(\d+)", Path(file).read_text(), re.MULTILINE)[1])


def percent(text):
    return float(text.rstrip("%")) / 100


@pytest.fixture(scope="module")
def steady(nfr, build, tmp_path_factory):
    environment = os.environ | {"NFR_TEST_TOKEN": SECRET}
    directory = tmp_path_factory.mktemp("steady")
    return record(nfr, directory, "--", program(build, "steady"), "a b", env=environment, umask=0)


@pytest.fixture(scope="module")
def events(jdk25, steady):
    return jdk25.events(steady.file)


@pytest.fixture(scope="module")
def view(jdk25, steady):
    return lambda name: jdk25.jfr("view", "--width", 300, name, steady.file)


@pytest.fixture(scope="module")
def processors():
    return os.sysconf("SC_NPROCESSORS_ONLN")


def cpu_of_loads(loads, start, names, processors):
    """Adds up loads, each of which covers the time since the one before."""
    total = 0
    for load in loads:
        end = instant(load["startTime"])
        total += sum(load[name] for name in names) * processors * (end - start)
        start = end
    return total


def test_hot_methods(view, steady):
    name, count, share = re.search(
        r"^(\S+\(\)) +([\d,]+) +(\S+%)", view("hot-methods"), re.MULTILINE
    ).groups()
    assert name == "steady.steady_work()"
    assert int(count) == steady.leaves()["steady_work"] == pytest.approx(55, abs=6)
    assert percent(share) == pytest.approx(int(count) / steady.samples, abs=0.001)


def test_cpu_load(view, events, steady, processors):
    loads = of_type(events, "jdk.CPULoad")
    start = instant(of_type(events, "jdk.ActiveRecording")[0]["startTime"])
    used = cpu_of_loads(loads, start, ["jvmUser", "jvmSystem"], processors)
    # The last fraction of a second may be too short to have an event.
    assert used == pytest.approx(sum(steady.usage), abs=0.1)
    for load in loads:
        assert load["jvmUser"] + load["jvmSystem"] <= load["machineTotal"] + 1e-6 <= 1.001
    shown = fields(view("cpu-load"))
    for label, name in [
        ("JVM User", "jvmUser"),
        ("JVM System", "jvmSystem"),
        ("Machine Total", "machineTotal"),
    ]:
        assert percent(shown[f"{label} (Maximum)"]) == pytest.approx(max(e[name] for e in loads), abs=1e-4)


def test_thread_cpu_load(view, events, processors):
    loads = [e for e in of_type(events, "jdk.ThreadCPULoad") if e["eventThread"]["osName"] == "quarter"]
    start = instant(of_type(events, "jdk.ThreadStart")[-1]["startTime"])
    assert cpu_of_loads(loads, start, ["user", "system"], processors) == pytest.approx(0.55, abs=0.08)
    system, user = re.search(r"^quarter +(\S+%) +(\S+%)", view("thread-cpu-load"), re.MULTILINE).groups()
    assert (percent(system), percent(user)) == pytest.approx(
        (loads[-1]["system"], loads[-1]["user"]), abs=1e-4
    )


def test_system_information(view, processors):
    shown, cpu = fields(view("system-information")), fields(output_of("lscpu"))
    sockets = int(cpu["Socket(s)"])
    assert int(shown["Number of Sockets"]) == sockets
    assert int(shown["Number of Cores"]) == sockets * int(cpu["Core(s) per socket"])
    assert int(shown["Number of Hardware Threads"]) == processors
    assert cpu["Model name"] in shown["CPU Description"]
    assert cpu["Vendor ID"] in shown["CPU Description"]
    assert cpu.get("Hypervisor vendor", "").lower() in shown["Virtualization"].lower()
    assert os.uname().release in shown["OS Version"]
    size, unit = shown["Total Physical Memory Size"].split()
    kilobytes = float(size) * 1024 ** ["kB", "MB", "GB", "TB"].index(unit)
    assert kilobytes == pytest.approx(system_number("/proc/meminfo", "MemTotal"), rel=0.05)


def test_native_libraries(view, steady):
    mapped = {}
    for start, end, path in re.findall(
        r"^(\w+)-(\w+) .* (/.*|\[vdso\])$", steady.result.stdout, re.MULTILINE
    ):
        if not path.endswith("(deleted)"):
            mapped[path] = (mapped.get(path, [int(start, 16)])[0], int(end, 16))
    rows = re.findall(r"^(\S+) +0x(\w+) +0x(\w+)", view("native-libraries"), re.MULTILINE)
    shown = {os.path.realpath(name) if "/" in name else "[vdso]": addresses for name, *addresses in rows}
    assert shown.keys() == mapped.keys()
    for path, (base, top) in shown.items():
        start, end = mapped[path]
        assert int(base, 16) == start
        # Zeroed data lies past the file's own mappings.
        assert end - 0x2000 < int(top, 16) < end + MEGABYTE


def test_build_ids(events):
    files = [library for library in of_type(events, "jdk.NativeLibrary") if "/" in library["name"]]
    assert files
    for library in files:
        assert library["buildId"] == fields(output_of("readelf", "-n", library["name"]))["Build ID"]


def test_memory(events):
    physical = of_type(events, "jdk.PhysicalMemory")[0]
    assert physical["totalSize"] == 1024 * system_number("/proc/meminfo", "MemTotal")
    assert 0 < physical["usedSize"] < physical["totalSize"]
    resident = of_type(events, "jdk.ResidentSetSize")
    assert 64 * MEGABYTE < max(event["size"] for event in resident) < 90 * MEGABYTE
    assert 64 * MEGABYTE < resident[-1]["peak"] < 90 * MEGABYTE


def test_context_switch_rate(events):
    start = instant(of_type(events, "jdk.ActiveRecording")[0]["startTime"])
    rate = of_type(events, "jdk.ThreadContextSwitchRate")[0]
    switches = rate["switchRate"] * (instant(rate["startTime"]) - start)
    assert 20 <= switches < system_number("/proc/stat", "ctxt")


def test_what_was_recorded_and_how(events, steady, build):
    (information,) = of_type(events, "jdk.JVMInformation")
    assert information["javaArguments"] == f"{program(build, 'steady')} 'a b'"
    (recording,) = of_type(events, "jdk.ActiveRecording")
    assert recording["destination"] == str(steady.file)
    assert 2 < steady.file.stat().st_mtime - instant(recording["recordingStart"]) < 60
    assert all(0 <= time.time() - instant(event["values"]["startTime"]) < 3600 for event in events)
    assert ("period", "10 ms") in {(e["name"], e["value"]) for e in of_type(events, "jdk.ActiveSetting")}
    assert of_type(events, "nfr.SampleSource")[0]["source"] == "agent"
    assert of_type(events, "jdk.Shutdown")[0]["reason"] == "Exited with status 0"
    assert not of_type(events, "jdk.DataLoss")


def test_container(events):
    if not any(Path("/sys/fs/cgroup", file).exists() for file in ("cpu/cpu.stat", "cpu.max")):
        pytest.skip("the tests do not run under a cgroup with the cpu controller")
    (limits,) = of_type(events, "jdk.ContainerConfiguration")
    is_v2 = Path("/sys/fs/cgroup/cpu.max").exists()
    assert limits["containerType"] == ("cgroupv2" if is_v2 else "cgroupv1")
    assert 1 <= limits["effectiveCpuCount"] <= len(os.sched_getaffinity(0))
    assert limits["hostTotalMemory"] == 1024 * system_number("/proc/meminfo", "MemTotal")
    throttling = of_type(events, "jdk.ContainerCPUThrottling")[-1]
    assert 0 <= throttling["cpuThrottledSlices"] <= throttling["cpuElapsedSlices"]
    assert seconds(of_type(events, "jdk.ContainerCPUUsage")[-1]["cpuTime"]) > 0.5


def test_the_recording_is_private(steady, events):
    assert stat.S_IMODE(steady.file.stat().st_mode) == 0o600
    assert SECRET.encode() not in steady.file.read_bytes()
    assert not of_type(events, "jdk.InitialEnvironmentVariable")


def test_settings_turn_events_on_and_off(nfr, jdk17, tmp_path):
    settings = [
        "--set",
        "jdk.InitialEnvironmentVariable#enabled=true",
        "--set",
        "jdk.ThreadStart#enabled=false",
    ]
    recorded = record(nfr, tmp_path, *settings, "--", "/bin/sleep", 0.3, env={"TOKEN": "a=b c"})
    events = jdk17.events(recorded.file)
    variables = {e["key"]: e["value"] for e in of_type(events, "jdk.InitialEnvironmentVariable")}
    assert variables["TOKEN"] == "a=b c"
    assert "NFR_AGENT" not in variables, "it is the key to the recorder"
    assert not of_type(events, "jdk.ThreadStart")


def test_the_environment_of_a_short_program_is_never_missed(nfr, tmp_path):
    for _ in range(30):
        setting = "jdk.InitialEnvironmentVariable#enabled=true"
        recorded = record(nfr, tmp_path, "--set", setting, "--", "/bin/true", env={"TOKEN": SECRET})
        assert SECRET.encode() in recorded.file.read_bytes()


def test_threads_have_their_names_and_processes(nfr, jdk, build, tmp_path):
    recorded = record(nfr, tmp_path, "--", program(build, "threads"))
    events = jdk.events(recorded.file)
    ids = {
        name: (int(pid), int(tid)) for name, pid, tid in map(str.split, recorded.result.stdout.splitlines())
    }
    names = {
        "in_main": "threads",
        "in_child": "threads",
        "named_by_creator": "first",
        "named_by_itself": "zweiter-größe",
        "named_by_prctl": "third",
    }
    for function, name in names.items():
        threads = [
            e["sampledThread"] for e in of_type(events, "jdk.ExecutionSample") if function in functions(e)
        ]
        pid, tid = ids[function]
        seen = {(t["osName"], t["osProcessId"], t["osThreadId"], t["group"]["name"]) for t in threads}
        assert seen == {(name, pid, tid, f"threads (pid {pid})")}, function
    for kind in ("jdk.ThreadStart", "jdk.ThreadEnd"):
        seen = [(e["thread"]["osProcessId"], e["thread"]["osThreadId"]) for e in of_type(events, kind)]
        assert sorted(seen) == sorted(set(ids.values())), kind
    parents = {e["thread"]["osThreadId"]: e["parentThread"] for e in of_type(events, "jdk.ThreadStart")}
    assert parents[ids["named_by_creator"][1]]["osThreadId"] == ids["in_main"][1]
