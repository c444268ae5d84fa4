# A thin front for CMake's presets. Each target installs the Debian packages that it needs. `make help` lists them.

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
BUILD := build/release
BUILD_PACKAGES := g++ cmake ninja-build pkg-config libtbb-dev libcli11-dev libfmt-dev nlohmann-json3-dev libssl-dev \
  libonnx-dev libprotobuf-dev
TEST_PACKAGES := $(BUILD_PACKAGES) libgtest-dev librapidcheck-dev libeigen3-dev libz3-dev libdnnl-dev python3-numpy \
  python3-onnx doxygen
SOAK ?= 20

.PHONY: all demo test test-build soak clean help

all: ## Build the library and the command
	@tools/need-packages $(BUILD_PACKAGES)
	cmake --preset release $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target samebits samebits_command samebits_samples

demo: all ## Build, then check every operation and kernel against the reference, and run a small model
	$(BUILD)/bin/samebits verify
	$(BUILD)/bin/samebits_samples build/samples
	$(BUILD)/bin/samebits run build/samples/convolutional_model.onnx x=build/samples/x.npy --check

test-build:
	@tools/need-packages $(TEST_PACKAGES)
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)

test: test-build ## Run the laws, the equivalence properties, the proofs and the command's tests
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error

soak: test-build ## Run SOAK times as many cases, from a fresh seed
	SAMEBITS_SOAK=$(SOAK) SAMEBITS_SEED=$${SAMEBITS_SEED:-random} \
	  ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error --timeout 86400

clean: ## Remove everything that was built
	rm -rf build

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

include $(wildcard tools/make/*.mk)
