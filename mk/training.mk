.PHONY: exp-log-error

exp-log-error: ## Measure the error of exp and log over every float32, and compare each kernel with the reference
	@scripts/need-packages $(TEST_PACKAGES)
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target exp_log_sweep
	$(BUILD)/bin/exp_log_sweep
