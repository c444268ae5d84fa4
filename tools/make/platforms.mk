.PHONY: matrix matrix-digests sanitize sanitize-threads test-no-avx test-debian test-large

SANITIZE_PACKAGES = $(TEST_PACKAGES) clang libclang-rt-dev

matrix: matrix-digests test-install kernel-coverage sanitize sanitize-threads ## Run every check that needs a build of its own

matrix-digests:
	@tools/need-packages $(TEST_PACKAGES) $(BENCH_PACKAGES) clang qemu-user g++-aarch64-linux-gnu
	JOBS=$(JOBS) CMAKE_FLAGS='$(CMAKE_FLAGS)' tools/matrix $(ROWS)

test-no-avx: all ## Run the release command on an emulated CPU without AVX, and on one with AVX2 alone
	@tools/need-packages qemu-user
	qemu-x86_64 -cpu Nehalem $(BUILD)/bin/samebits verify --small
	qemu-x86_64 -cpu Nehalem,+xsave,+avx,+avx2 $(BUILD)/bin/samebits verify --small

test-debian: ## Build and test in a minimal installation of Debian SUITE, by default the current one; needs root
	CMAKE_FLAGS='$(CMAKE_FLAGS)' tools/test-debian $(or $(SUITE),stable)

sanitize: ## Run the tests of the library and the command under AddressSanitizer and UndefinedBehaviorSanitizer
	@tools/need-packages $(SANITIZE_PACKAGES)
	cmake --preset sanitize $(CMAKE_FLAGS)
	cmake --build build/sanitize -j $(JOBS) --target equivalence_tests callers_test samebits_command
	ctest --test-dir build/sanitize -j $(JOBS) --output-on-failure --no-tests=error -L 'equivalence|sanitize'

sanitize-threads: ## Run the awkward callers under ThreadSanitizer
	@tools/need-packages $(SANITIZE_PACKAGES)
	cmake --preset sanitize-threads $(CMAKE_FLAGS)
	cmake --build build/sanitize-threads -j $(JOBS) --target callers_test runtime_test
	TSAN_OPTIONS=halt_on_error=1 build/sanitize-threads/bin/callers_test
	TSAN_OPTIONS=halt_on_error=1 build/sanitize-threads/bin/runtime_test

test-large: ## Run sum, permute and pooling past 2^31 elements; needs 10 GB of memory
	@tools/need-packages $(TEST_PACKAGES)
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target large_test
	timeout 3600 prlimit --data=12000000000 $(BUILD)/bin/large_test
