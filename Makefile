# Each target installs what it needs. docs/development.md describes them and their variables.

export KH_BUILD ?= build
# Debian's pytest is installed for this one, whichever python3 comes first on PATH.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -ra $(PYTEST_FLAGS)
JOBS = $(or $(KH_JOBS),$(shell nproc))
CMAKE_FLAGS ?=

# A binary that is given is used as it is. Otherwise it is built first.
ifdef KH_BINARY
  BINARY_TARGET :=
else
  BINARY_TARGET := build
  KH_BINARY := $(KH_BUILD)/kuberhealthy
endif
override KH_BINARY := $(abspath $(KH_BINARY))
export KH_BINARY

.PHONY: build configure test test-unit test-integration test-e2e lint format demo demo-down clean
.DEFAULT_GOAL := build
.NOTPARALLEL:

configure:
	@scripts/packages build
	cmake -S . -B $(KH_BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

build: configure
	cmake --build $(KH_BUILD) --parallel $(JOBS) --target kuberhealthy

test: test-unit test-integration test-e2e

test-unit: configure
	cmake --build $(KH_BUILD) --parallel $(JOBS) --target unit_tests
	ctest --test-dir $(KH_BUILD) --output-on-failure --no-tests=error

test-integration: $(BINARY_TARGET)
	@scripts/packages test
	@scripts/tools control-plane
	$(PYTEST) tests/integration -n 3

# Without root the tests skip themselves and say why, so the node's programs are not needed.
test-e2e: $(BINARY_TARGET)
	@scripts/packages test
	@if [ "$$(id -u)" = 0 ]; then scripts/packages node && scripts/tools node; fi
	$(PYTEST) tests/e2e

lint: configure
	@scripts/packages lint
	@scripts/tools lint
	scripts/lint $(FILES)

format:
	@scripts/packages lint
	find src tests \( -name '*.cpp' -o -name '*.h' \) -exec clang-format-19 -i {} +

demo: $(BINARY_TARGET)
	@scripts/packages node
	@scripts/tools node
	@scripts/demo $(KH_BINARY)

demo-down:
	@scripts/cluster down

clean:
	rm -rf $(KH_BUILD)
