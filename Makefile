# The entry points. They work on the directory that was configured last, or on BUILD=DIR.

PYTHON := python3
-include build/settings.mk

# Ninja's own default is two jobs more than there are CPUs, which only costs memory.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
build = cmake --build "$(BUILD)" --parallel $(JOBS)
TESTS ?= test/system

ruff = PATH="$$PATH:$(RUFF_DIRECTORY)" ruff
# What a release left stays as it was.
find_code = find $(wildcard src test doc) -type f -not -path 'test/released/*'
c_units = $(shell $(find_code) \( -name '*.c' -o -name '*.cpp' \) | sort)
c_headers = $(shell $(find_code) \( -name '*.h' -o -name '*.hpp' \))

.PHONY: all install package test test-programs unit-test system-test test-ports fuzz bench stress soak
.PHONY: bench-fleet test-machine test-interpreters lint compile-alone format clean configured has-ruff lint-build
.PHONY: dist test-dist
.NOTPARALLEL:

all: configured
	$(build)

install: all
	DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)"

package: all
	cd "$(BUILD)" && cpack

# CPUS names one of x86_64 and aarch64. It needs micromamba, and its test also bubblewrap and qemu-user.
dist:
	"$(PYTHON)" -m make.dist $(JOBS) $(CPUS)

test-dist: dist
	"$(PYTHON)" test/port/tarballs.py

# A broken invariant aborts the recorder.
unit-test system-test test-ports stress soak: export NFR_ASSERT = 1

test: test-programs unit-test system-test

test-programs: configured
	$(build) --target nfr_tests

system-test: test-programs
	NFR_BUILD="$(BUILD)" "$(PYTHON)" -m pytest $(TESTS) -n 2 -rsfE

unit-test: configured
	$(build) --target nfr_unit_tests
	"$(BUILD)/test/nfr_unit_tests" --gtest_brief=1

# TARGET names some of them, or is `runnable` or `native`. INSTALL=yes installs the compilers and emulators that are missing.
# CLANG=yes builds as ./configure --clang does. KERNELS names the only ones whose real kernel is booted, and
# HOSTS=yes also runs test/hosts under those.
test-ports:
	"$(PYTHON)" test/port/run_ports.py --jobs $(JOBS) --native-nfr "$(BUILD)/bin/nfr" \
	  $(if $(INSTALL),--install-packages) $(if $(CLANG),--clang) $(if $(HOSTS),--hosts) $(TARGET) \
	  $(if $(KERNELS),--kernels $(KERNELS))

# Samples a whole machine, which it boots in qemu. INSTALL=yes fetches qemu and a kernel.
test-machine: configured
	$(build) --target nfr program_wander
	"$(PYTHON)" test/port/whole_machine.py --build "$(BUILD)" $(if $(INSTALL),--install-packages)

# It installs them with micromamba. As root the tests run as nobody, who must be able to read INTERPRETERS.
INTERPRETERS ?= build/interpreters
test-interpreters: configured
	"$(PYTHON)" -m make.tools.test_interpreters "$(INTERPRETERS)"

# FUZZERS names some of them. Each runs for FUZZ_SECONDS.
FUZZ_SECONDS ?= 600
fuzz: all
	./configure --build-dir=build/fuzz --no-default --clang --sanitize=address,undefined,fuzzer-no-link
	cmake --build build/fuzz --parallel $(JOBS) --target nfr_fuzzers
	"$(PYTHON)" test/fuzz/run_fuzzers.py --build build/fuzz --nfr "$(BUILD)/bin/nfr" --jobs $(JOBS) \
	  --seconds $(FUZZ_SECONDS) $(FUZZERS)

# ASYNC_PROFILER=DIR names a build of async-profiler, which then joins the peers.
bench: configured
	$(build) --target nfr_benchmarks
	"$(PYTHON)" test/bench/run.py --build "$(BUILD)" $(if $(ASYNC_PROFILER),--async-profiler "$(ASYNC_PROFILER)")

bench-fleet: configured
	$(build) --target nfr_benchmarks
	"$(PYTHON)" test/bench/run.py --build "$(BUILD)" --only push --only daemon --only churn

stress: all
	"$(PYTHON)" test/stress/compare.py --build "$(BUILD)"

SOAK_SECONDS ?= 1800
soak: all
	"$(PYTHON)" test/stress/soak.py --build "$(BUILD)" --seconds $(SOAK_SECONDS)

# The quick checks come first.
lint: configured has-ruff lint-build
	"$(PYTHON)" make/tools/check_layers.py src
	@echo clang-format; clang-format --dry-run --Werror $(c_units) $(c_headers)
	$(ruff) check
	$(ruff) format --check
	mypy
	"$(PYTHON)" -m make.tools.tidy $(JOBS) build/lint $(wildcard build/ports/*)

compile-alone: lint-build
	"$(PYTHON)" -m make.tools.compile_alone $(JOBS) build/lint $(wildcard build/ports/*)

# Clang needs the compile commands and the generated headers.
lint-build:
	./configure --build-dir=build/lint --no-optimize --no-default >/dev/null
	cmake --build build/lint --target nfr_generated

format: has-ruff
	@echo clang-format; clang-format -i $(c_units) $(c_headers)
	$(ruff) check --select I --fix
	$(ruff) format

clean: configured
	$(build) --target clean

configured:
	@test -f "$(BUILD)/build.ninja" || \
	  { echo "$(or $(BUILD),This checkout) is not configured. Run ./configure first." >&2; exit 1; }

has-ruff:
	@$(ruff) --version >/dev/null 2>&1 || \
	  { echo "ruff is missing. Put it on PATH, or put micromamba there and run" \
	    "./configure --install-packages=ci." >&2; exit 1; }
