.PHONY: proofs proofs-long prove prove-long function-errors exp-log-error

define build_for_proofs
	@tools/need-packages $(TEST_PACKAGES)
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target $(1)
endef

proofs: ## Run the Z3 proofs alone
	$(call build_for_proofs,proofs_test)
	$(BUILD)/bin/proofs_test

proofs-long: ## Prove the strict sum's rounding lemmas for binary32, which takes minutes
	$(call build_for_proofs,proofs_test)
	SAMEBITS_LONG_PROOFS=1 $(BUILD)/bin/proofs_test --gtest_filter='RoundingProofs.*'

prove: ## Prove CASE='conv 1,8,14,14 outputs=16 kernel=3' for all input values, on the plan that it gets here
	$(call build_for_proofs,samebits_prove)
	@$(BUILD)/bin/samebits_prove $(if $(CASE),'$(CASE)')

# Two cases run at once, and each may take 2 GB.
prove-long: ## Prove every distinct layer of ResNet-18 at 224 x 224
	$(call build_for_proofs,samebits_prove)
	ulimit -d 1953125 && grep -v '^#' properties/symbolic/resnet18.txt | xargs -d '\n' -n 1 -P 2 $(BUILD)/bin/samebits_prove

function-errors: ## Take every float32 through each function of one float, on the reference and every kernel; FUNCTIONS picks
	$(call build_for_proofs,function_sweep)
	$(BUILD)/bin/function_sweep 1 $(FUNCTIONS)

exp-log-error:
	$(MAKE) function-errors FUNCTIONS='exp log'
