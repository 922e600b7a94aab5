# The usual jobs, over CMake. docs/install.md has the details.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
# A newer compiler's warnings should stop CI, and not a user.
WERROR ?= $(if $(CI),ON,OFF)

# The demo and the benchmark read these from the environment.
export IMAGES BENCH

configure = cmake -S . -B "$(BUILD)" -DROOTBALL_WERROR=$(WERROR) $(CMAKE_FLAGS)
build = MAKEFLAGS=--no-print-directory cmake --build "$(BUILD)" -j $(JOBS)

.PHONY: all demo demo-halo bench test lint sanitize install package bundle clean
.NOTPARALLEL:

all:
	$(configure)
	$(build)

demo:
	@scripts/dependencies.sh build
	$(configure)
	$(build) --target $@

demo-halo bench:
	@scripts/dependencies.sh test
	$(configure)
	$(build) --target $@

test:
	@scripts/dependencies.sh test
	$(configure) -DROOTBALL_TESTS=ON
	$(build)
	ctest --test-dir "$(BUILD)" -j $(JOBS) --output-on-failure --no-tests=error --timeout 900 $(CTEST_FLAGS)

lint:
	@scripts/dependencies.sh lint
	$(configure)
	scripts/lint.sh "$(BUILD)"

sanitize:
	$(MAKE) test BUILD="$(BUILD)-address" CMAKE_FLAGS="$(CMAKE_FLAGS) -DROOTBALL_SANITIZE=address"
	$(MAKE) test BUILD="$(BUILD)-thread" CTEST_FLAGS="$(CTEST_FLAGS) -L threaded" \
		CMAKE_FLAGS="$(CMAKE_FLAGS) -DROOTBALL_SANITIZE=thread -DROOTBALL_EXAMPLES=OFF"

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package:
	@scripts/dependencies.sh package
	$(configure)
	$(build)
	cpack --config "$(BUILD)/CPackConfig.cmake"
	cpack --config "$(BUILD)/CPackSourceConfig.cmake"

bundle: all
	scripts/gpu-bundle.sh "$(BUILD)" "$(BUILD)/packages/rootball-bundle.tar.xz"

clean:
	rm -rf build build-address build-thread
