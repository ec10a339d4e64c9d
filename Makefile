# Each target installs what it needs. docs/development.md describes them and their variables.

export KH_BUILD ?= build
# Debian's pytest is installed for this one, whichever python3 comes first on PATH.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -m pytest -ra $(PYTEST_FLAGS)
JOBS = $(or $(KH_JOBS),$(shell nproc))
CMAKE_FLAGS ?=
SEEDS ?= 10000
FUZZ_SECONDS ?= 60

# A binary that is given is used as it is. Otherwise it is built first.
ifneq ($(KH_BINARY),)
  BINARY_TARGET :=
else
  BINARY_TARGET := build
  override KH_BINARY := $(KH_BUILD)/kuberhealthy
endif
override KH_BINARY := $(abspath $(KH_BINARY))
export KH_BINARY

.PHONY: build configure test test-unit test-integration test-e2e test-asan test-tsan simulate fuzz bench lint-tools lint format demo demo-down clean
.DEFAULT_GOAL := build
.NOTPARALLEL:

configure:
	@scripts/packages build
	cmake -S . -B $(KH_BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

build: configure
	cmake --build $(KH_BUILD) --parallel $(JOBS) --target kuberhealthy

test: test-unit test-integration test-e2e

test-unit: configure
	cmake --build $(KH_BUILD) --parallel $(JOBS) --target unit_tests simulate
	ctest --test-dir $(KH_BUILD) --output-on-failure --no-tests=error

simulate: configure
	cmake --build $(KH_BUILD) --parallel $(JOBS) --target simulate
	seq 1 500 $(SEEDS) | xargs -P $(JOBS) -I FIRST sh -c '$(KH_BUILD)/simulate FIRST $$((FIRST + 499))'

test-integration: $(BINARY_TARGET)
	@scripts/packages test
	@scripts/tools control-plane
	$(PYTEST) tests/integration -n 3

# Without root the tests skip themselves and say why, so the node's programs are not needed.
test-e2e: $(BINARY_TARGET)
	@scripts/packages test
	@if [ "$$(id -u)" = 0 ]; then scripts/packages node && scripts/tools node; fi
	$(PYTEST) tests/e2e

SANITIZE_asan = -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
SANITIZE_tsan = -fsanitize=thread
test-asan test-tsan: test-%:
	KH_PATIENCE=3 $(MAKE) --keep-going test-unit test-integration KH_BUILD=build-$* KH_BINARY= \
	  CMAKE_FLAGS="-DCMAKE_BUILD_TYPE=None -DKH_TEST_SEEDS=10 '-DCMAKE_CXX_FLAGS=-g1 $(SANITIZE_$*)'"

fuzz:
	@scripts/packages build fuzz
	cmake -S . -B build-fuzz -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None \
	  '-DCMAKE_CXX_FLAGS=-O1 -g1 -w -fsanitize=fuzzer-no-link $(SANITIZE_asan)'
	cmake --build build-fuzz --parallel $(JOBS) --target fuzz
	scripts/fuzz build-fuzz $(FUZZ_SECONDS)

bench: $(BINARY_TARGET)
	@scripts/packages test bench
	@scripts/tools control-plane
	cd tests && $(PYTHON) -m bench.cost $(BENCH_FLAGS)
	cd tests && $(PYTHON) -m bench.cost --idle --checks 100

lint-tools:
	@scripts/packages lint
	@scripts/tools lint

lint: configure lint-tools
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
