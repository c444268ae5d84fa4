.PHONY: lint check-lanes format

lint: ## Run clang-format and clang-tidy on all C++, with warnings as errors
	@tools/need-packages $(TEST_PACKAGES) $(BENCH_PACKAGES) clang-format clang-tidy libomp-dev git
	python=$(PYTHON) && cmake --preset test -DSAMEBITS_BUILD_BENCH=ON -DSAMEBITS_BUILD_PYTHON=ON \
	  -DPython_EXECUTABLE="$$python" $(CMAKE_FLAGS)
	JOBS=$(JOBS) tools/lint

check-lanes: ## Check that only fast/simd does float arithmetic, selects, shuffles or assembly
	@tools/need-packages $(BUILD_PACKAGES) clang-tools git
	cmake --preset release $(CMAKE_FLAGS)
	JOBS=$(JOBS) tools/check-lanes

format: ## Format all C++
	@tools/need-packages clang-format git
	git ls-files -z '*.cpp' '*.hpp' '*.inc' | xargs -0 clang-format -i
