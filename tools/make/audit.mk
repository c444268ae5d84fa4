.PHONY: audit audit-docs without-properties coverage kernel-coverage

BARE := build/without-properties
COVERAGE_BUILD := build/coverage
KERNEL_COVERAGE_BUILD := build/kernel-coverage

audit: all ## Print the audit; SPEC=DIR also compares the mirror with the Bend documents there
	$(BUILD)/bin/samebits audit $(if $(SPEC),--spec '$(SPEC)')

audit-docs: ## Write the tables at the end of docs/audit.md again
	@tools/need-packages $(BUILD_PACKAGES)
	cmake --preset release $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target audit_table
	{ sed '/^<!-- Generated/q' docs/audit.md && $(BUILD)/bin/audit_table; } > $(BUILD)/audit.md
	mv $(BUILD)/audit.md docs/audit.md

# The source tree is links to every folder but that one. It is built without the optimiser, which is quicker.
without-properties: ## Fail unless the library and the command build and install with no properties/ folder
	@tools/need-packages $(BUILD_PACKAGES)
	rm -rf $(BARE)/source $(BARE)/installed && mkdir -p $(BARE)/source
	ln -s $(abspath $(filter-out build properties,$(wildcard *))) $(BARE)/source
	cmake -G Ninja -S $(BARE)/source -B $(BARE)/build -DCMAKE_BUILD_TYPE=None $(CMAKE_FLAGS)
	cmake --build $(BARE)/build -j $(JOBS)
	cmake --install $(BARE)/build --prefix $(BARE)/installed
	$(BARE)/installed/bin/samebits audit > $(BARE)/audit.txt
	grep 'built without the properties/ folder' $(BARE)/audit.txt

# Left out: the large laws, which are slow without the optimiser, and the base laws, which do not touch the mirror.
coverage: ## Fail unless the laws execute every line of reference/spec
	@tools/need-packages $(TEST_PACKAGES) gcovr
	cmake --preset test -B $(COVERAGE_BUILD) -DCMAKE_CXX_COMPILER=g++ -DCMAKE_BUILD_TYPE=Coverage \
	  -DSAMEBITS_BUILD_CLI=OFF $(CMAKE_FLAGS)
	cmake --build $(COVERAGE_BUILD) -j $(JOBS) --target laws_test
	find $(COVERAGE_BUILD) -name '*.gcda' -delete
	$(COVERAGE_BUILD)/bin/laws_test --gtest_brief=1 --gtest_filter='-LargeLaws.*:BaseLaws.*' > $(COVERAGE_BUILD)/laws.log || \
	  { cat $(COVERAGE_BUILD)/laws.log; exit 1; }
	gcovr -j $(JOBS) --root . --filter reference/spec/ --json $(COVERAGE_BUILD)/coverage.json $(COVERAGE_BUILD)
	python3 properties/laws/check_coverage.py $(COVERAGE_BUILD)/coverage.json

# The 16-lane kernels are simulated, so that every x86-64 CPU gives the same report. The filter leaves out the tests
# that run kernels without proving anything, as those do that make another case's inputs.
kernel-coverage: ## Fail unless the symbolic runs reach every unexcused line of the kernels; TESTED=1 measures the properties too
	@tools/need-packages $(TEST_PACKAGES)
	cmake --preset test -B $(KERNEL_COVERAGE_BUILD) -DCMAKE_CXX_COMPILER=g++ -DSAMEBITS_KERNEL_COVERAGE=ON \
	  -DSAMEBITS_SIMULATE_AVX512=ON -DSAMEBITS_BUILD_CLI=OFF $(CMAKE_FLAGS)
	cmake --build $(KERNEL_COVERAGE_BUILD) -j $(JOBS) --target symbolic_test $(if $(TESTED),equivalence_tests)
	find $(KERNEL_COVERAGE_BUILD) -name '*.gcda' -delete
	seq 0 $$(($(JOBS) - 1)) | xargs -P $(JOBS) -I {} env GTEST_TOTAL_SHARDS=$(JOBS) GTEST_SHARD_INDEX={} \
	  $(KERNEL_COVERAGE_BUILD)/bin/symbolic_test --gtest_brief=1 --gtest_filter='Drawn*:ChosenShapes.*'
	$(if $(TESTED),ctest --test-dir $(KERNEL_COVERAGE_BUILD) -j $(JOBS) --output-on-failure -L equivalence)
	python3 properties/coverage/check_kernels.py $(KERNEL_COVERAGE_BUILD)
