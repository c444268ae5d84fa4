.PHONY: lint format

lint: ## Run clang-format and clang-tidy on all C++, with warnings as errors
	@tools/need-packages $(TEST_PACKAGES) $(BENCH_PACKAGES) clang-format clang-tidy libomp-dev git
	python=$(PYTHON) && cmake --preset test -DSAMEBITS_BUILD_BENCH=ON -DSAMEBITS_BUILD_PYTHON=ON \
	  -DPython_EXECUTABLE="$$python" $(CMAKE_FLAGS)
	JOBS=$(JOBS) tools/lint

format: ## Format all C++
	@tools/need-packages clang-format git
	git ls-files -z '*.cpp' '*.hpp' '*.inc' | xargs -0 clang-format -i
