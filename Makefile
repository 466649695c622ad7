# Short names for the usual tasks. The build itself is in CMakeLists.txt.

BUILD ?= build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
# For `make bench`: the perf to race against, where its recordings are kept, which cases to run (default: all),
# and how often.
PERF ?= perf
RECORDINGS ?= $(HOME)/.cache/perfsift-recordings
CASES ?=
ROUNDS ?= 1
# For `make test-consumers`: where the programs that read exports are installed.
CONSUMERS ?= $(HOME)/.cache/perfsift-consumers
# For `make test-guest`: a program that runs a shell command as root in a throwaway virtual machine which shares this
# folder, and where the kernel's modules are in there.
GUEST ?= $(error give GUEST='PROGRAM ARGUMENT...'; see docs/internals/contributing.md)
GUEST_MODULES ?= /lib/modules/$$(uname -r)

configure = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS) -DBUILD_TESTING=$(1)

.PHONY: all demo reference test test-consumers test-guest test-runtimes lint
.PHONY: bench-tools bench bench-record bench-scale install package clean

all:
	@tools/install-packages build
	@test -e $(BUILD)/build.ninja || $(call configure,OFF)
	@cmake --build $(BUILD)

demo: all
	@examples/demo $(BUILD)/perfsift

reference: all
	@packaging/make-reference $(BUILD)/perfsift docs/reference

test:
	@tools/install-packages build test
	@$(call configure,ON)
	@cmake --build $(BUILD) --target all tests
	@tools/install-python >/dev/null
	@ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc) --timeout 300
	@grep -h '^SKIPPED: ' $(BUILD)/Testing/Temporary/LastTest.log | sort | uniq -c

test-consumers: export PATH := $(abspath $(CONSUMERS))/bin:$(PATH)
test-consumers:
	@tools/install-packages build test
	@tools/install-consumers $(CONSUMERS)
	@$(call configure,ON)
	@cmake --build $(BUILD) --target test_consumers perfsift_shared
	@tools/build-wheel $(BUILD)
	$(BUILD)/tests/test_consumers
	MYPYPATH=python mypy --strict --cache-dir=$(BUILD)/mypy-fleet examples/fleet
	PYTHONPATH=$(abspath $(BUILD))/python tests/export/check-fleet $(BUILD)/perfsift

test-guest: all
	@$(call configure,ON)
	@cmake --build $(BUILD) --target guest_work guest_waiter
	$(GUEST) 'tests/guest/system-wide $(BUILD) $(GUEST_MODULES)'
	$(GUEST) 'tests/guest/counting $(BUILD)'
	$(GUEST) 'tests/guest/tracing $(BUILD)'
	$(GUEST) 'tests/guest/off-cpu $(BUILD)'
	$(GUEST) 'tests/guest/callers $(BUILD)'

test-runtimes: all
	@tools/install-packages runtimes
	tests/runtimes/check $(BUILD)/perfsift

lint:
	@tools/install-packages build test lint
	@$(call configure,ON)
	@tools/lint $(BUILD)

bench-tools: all
	@tools/install-packages bench
	@test "$$(uname -m)" != x86_64 || cmake --build $(BUILD) --target make-pt

bench: bench-tools
	@tools/build-wheel $(BUILD)
	tools/race --perf $(PERF) --rounds $(ROUNDS) $(BUILD)/perfsift $(RECORDINGS) $(CASES)

bench-record: bench-tools
	tools/record-overhead --perf $(PERF) $(BUILD)/perfsift
	tools/live-overhead --perf $(PERF) $(BUILD)/perfsift

bench-scale: bench-tools
	PERF=$(PERF) tools/make-recordings $(RECORDINGS) fp
	tools/scale $(BUILD)/perfsift $(RECORDINGS)/fp.data

install: all
	@cmake --install $(BUILD) --prefix $(abspath $(PREFIX))

package: all
	@tools/install-packages package
	@cd $(BUILD) && cpack

clean:
	rm -rf $(BUILD)
