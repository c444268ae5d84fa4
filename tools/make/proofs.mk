.PHONY: proofs proofs-long proofs-build

proofs-build:
	@tools/need-packages $(TEST_PACKAGES)
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target proofs_test

proofs: proofs-build ## Run the Z3 proofs alone
	$(BUILD)/bin/proofs_test

proofs-long: proofs-build ## Prove the strict sum's rounding lemmas for binary32, which takes minutes
	SAMEBITS_LONG_PROOFS=1 $(BUILD)/bin/proofs_test --gtest_filter='RoundingProofs.*'
