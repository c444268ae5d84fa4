.PHONY: test-training bench-training

test-training: python-build ## Train the digits example in every way that must give one digest, and with PyTorch's wrapper
	$(RUN_PYTHON) -m pytest -v -s python/tests/training_matrix.py

bench-training: python-build ## Time a training step beside eager PyTorch and DistributedDataParallel
	$(RUN_PYTHON) python/benchmarks/training.py $(TRAINING_FLAGS)

bench-networks: bench-training
