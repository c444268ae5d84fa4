.PHONY: exp-log-error test-training bench-training

exp-log-error: ## Measure the error of exp and log over every float32, and compare each kernel with the reference
	@tools/need-packages $(TEST_PACKAGES)
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target exp_log_sweep
	$(BUILD)/bin/exp_log_sweep

test-training: python-build ## Train the digits example in every way that must give one digest, and with PyTorch's wrapper
	$(RUN_PYTHON) -m pytest -v -s python/tests/training_matrix.py

bench-training: python-build ## Time a training step beside eager PyTorch and DistributedDataParallel
	$(RUN_PYTHON) python/benchmarks/training.py $(TRAINING_FLAGS)

bench-networks: bench-training
