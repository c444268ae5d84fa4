.PHONY: test-training example-finetune bench-training

test-training: python-build ## Run both training examples in every way that must give one digest, and on plain PyTorch
	$(RUN_PYTHON) -m pytest -v -s python/tests/training_matrix.py

example-finetune: python-build ## Fine-tune distilgpt2 for a few steps, and print the digest of its weights
	$(RUN_PYTHON) -m samebits.torch python/examples/finetune_gpt2.py

bench-training: python-build ## Time a training step beside eager PyTorch and DistributedDataParallel
	$(RUN_PYTHON) python/benchmarks/training.py $(TRAINING_FLAGS)
	$(RUN_PYTHON) python/benchmarks/training_in_mode.py $(MODE_TRAINING_FLAGS)

bench-networks: bench-training
