# The front door, thin over CMake. For example: make test CMAKE_FLAGS=-DSENONE_CUDA=OFF BUILD=build-cpu

BUILD ?= build
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
PREFIX ?= /usr/local
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.cc)))
FUZZ_SECONDS ?= 600

# Debian's and Ubuntu's names.
BUILD_PACKAGES := g++ cmake ninja-build pkg-config libopenblas-openmp-dev libsndfile1-dev libsoxr-dev libfmt-dev \
  nlohmann-json3-dev libtomlplusplus-dev libboost-program-options-dev libkissfft-dev libutf8proc-dev libgtest-dev \
  libgmock-dev liblapacke-dev libsentencepiece-dev zlib1g-dev
BUILD_PACKAGES += libonnx-dev libprotobuf-dev protobuf-compiler libcurl4-openssl-dev libssl-dev
RECIPE_PACKAGES := espeak-ng curl ca-certificates
TEST_PACKAGES := openmpi-bin
SHIPPING_PACKAGES := dpkg-dev file patchelf xz-utils
SANITIZER_PACKAGES := clang-19 libclang-rt-19-dev llvm-19 libomp-dev

CONFIGURE = cmake -S . -G Ninja $(CMAKE_FLAGS)
CONFIGURE_SANITIZED = $(CONFIGURE) -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None -DSENONE_CUDA=OFF \
  -DSENONE_SANITIZE=ON
# Threads that spin while they wait would starve the other tests.
CTEST = OMP_WAIT_POLICY=passive ctest --output-on-failure --no-tests=error --parallel $$(nproc) $(CTEST_FLAGS)
# Some tests ask for more memory than there is.
SANITIZER_SETTINGS = ASAN_OPTIONS=allocator_may_return_null=1 LSAN_OPTIONS="suppressions='$(CURDIR)/tests/leaks.supp'"
# Tests that measure memory or speed, those for a GPU, and those for other instruction sets, which here would run the
# same code again.
NOT_SANITIZED := InBoundedMemory|/cuda_|^CeilingsTest|\.(baseline|avx2)$$
WITH_LINTERS = PATH="$(BUILD)/lint-venv/bin:$$PATH"

.PHONY: all packages test-tools shipping-tools sanitizer-tools configure test-programs lint-tools demo test sanitize \
  fuzz lint format bench install deb dist dist-tests clean
# Ninja and the scripts use every core themselves, and apt admits one caller at a time.
.NOTPARALLEL:

all: configure
	cmake --build $(BUILD) --target senone

demo: all
	SENONE=$(BUILD)/bin/senone egs/demo/run.sh

test: test-programs test-tools shipping-tools
	tools/python-env.sh tools/requirements-test.txt $(BUILD)/venv
	$(CTEST) --test-dir $(BUILD)

sanitize: packages test-tools sanitizer-tools
	$(CONFIGURE_SANITIZED) -B $(BUILD)/sanitize
	cmake --build $(BUILD)/sanitize
	tools/python-env.sh tools/requirements-test.txt $(BUILD)/sanitize/venv
	$(SANITIZER_SETTINGS) $(CTEST) --test-dir $(BUILD)/sanitize --exclude-regex '$(NOT_SANITIZED)'

fuzz: packages sanitizer-tools
	$(CONFIGURE_SANITIZED) -B $(BUILD)/fuzz -DSENONE_FUZZ=ON
	cmake --build $(BUILD)/fuzz --target $(FUZZERS:%=fuzz-%)
	tools/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

bench: all
	tools/python-env.sh tools/requirements-test.txt $(BUILD)/venv
	$(BUILD)/bin/senone bench train --json >$(BUILD)/bench.jsonl
	$(BUILD)/venv/bin/python bench/compare_train.py <$(BUILD)/bench.jsonl

# Without CUDA, every source file has a plain C++ compile command, which clang-tidy needs.
lint: lint-tools packages
	$(CONFIGURE) -B $(BUILD)/lint -DSENONE_CUDA=OFF -DSENONE_UNITY_TESTS=OFF
	$(WITH_LINTERS) tools/lint.sh $(BUILD)/lint

format: lint-tools
	$(WITH_LINTERS) tools/format.sh

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

deb: all shipping-tools
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/deb
	mkdir -p dist
	mv $(BUILD)/deb/*.deb dist

dist: all shipping-tools
	tools/dist.sh $(BUILD) dist

dist-tests: test-programs shipping-tools
	tools/dist.sh $(BUILD) dist --tests

clean:
	rm -rf $(BUILD) dist

packages:
	@tools/install-packages.sh $(BUILD_PACKAGES) $(RECIPE_PACKAGES)

test-tools:
	@tools/install-packages.sh $(TEST_PACKAGES)

shipping-tools:
	@tools/install-packages.sh $(SHIPPING_PACKAGES)

sanitizer-tools:
	@tools/install-packages.sh $(SANITIZER_PACKAGES)

configure: packages
	$(CONFIGURE) -B $(BUILD)

test-programs: configure
	cmake --build $(BUILD)

lint-tools:
	@tools/install-packages.sh git shellcheck
	tools/python-env.sh tools/requirements-lint.txt $(BUILD)/lint-venv
