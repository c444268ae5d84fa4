.PHONY: python-build test-python test-oldest-torch lint-python test-wheel test-op-samples example-resnet example-compress \
  example-onnx onnx-docs bench-networks bench-onnx

# Expanded inside a recipe, so that the environment is made only when a target needs it.
PYTHON = "$$(tools/python-env)"
RUN_PYTHON = PYTHONPATH='$(abspath $(BUILD))/python' $(PYTHON)
PYTHON_FILES = $(shell git ls-files '*.py' '*.pyi')

python-build: ## Build the Python package into build/release/python
	@tools/need-packages $(BUILD_PACKAGES)
	python=$(PYTHON) && cmake --preset release -DSAMEBITS_BUILD_PYTHON=ON -DPython_EXECUTABLE="$$python" $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target samebits_python

test-python: python-build ## Run the Python tests; PYTEST_FLAGS picks among them
	$(RUN_PYTHON) -m pytest $(PYTEST_FLAGS)

test-op-samples: python-build ## Run PyTorch's sample inputs for its operations in the mode; OPS picks among them
	$(RUN_PYTHON) python/tests/op_samples.py $(OPS)

OLDEST_TORCH = $(shell sed -n 's/.*"torch>=\([0-9.]*\)".*/\1/p' pyproject.toml)
test-oldest-torch: python-build ## Run the Python tests with the oldest PyTorch that pyproject.toml admits
	export SAMEBITS_TORCH=$(OLDEST_TORCH) SAMEBITS_ENV="$${XDG_CACHE_HOME:-$$HOME/.cache}/samebits/torch-$(OLDEST_TORCH)" && \
	  $(RUN_PYTHON) -m pytest $(PYTEST_FLAGS)

lint-python: ## Check all Python with ruff, and all but the tests with mypy
	$(PYTHON) -m ruff check $(PYTHON_FILES)
	$(PYTHON) -m ruff format --check $(PYTHON_FILES)
	$(PYTHON) -m mypy $(shell git ls-files '*.py' '*.pyi' ':!:*/tests/*' ':!:*/test_*.py' ':!:properties/command/*')

test-wheel: ## Install the package from a wheel, a directory and git, and try each; WAYS picks among them
	@tools/need-packages g++ git python3-venv python3-dev
	tools/test-wheel $(WAYS)

example-resnet: python-build ## Classify a photograph with ResNet-18, and count the digests of its logits
	$(RUN_PYTHON) python/examples/resnet18.py

example-compress: python-build ## Compress the file TEXT with a language model, and get it back on other kernels
	$(RUN_PYTHON) python/examples/compress.py compare $(or $(TEXT),docs/strict-sum.md)

example-onnx: all python-build ## Run MiniLM's ONNX file: a sentence's embedding is the same alone and in a padded batch
	$(RUN_PYTHON) python/examples/embed_onnx.py --command $(BUILD)/bin/samebits

onnx-docs: python-build ## Write the table of supported ONNX operators
	$(RUN_PYTHON) tools/onnx_support.py > docs/onnx-operators.md

bench-onnx: python-build ## Time ONNX models beside ONNX Runtime
	$(RUN_PYTHON) python/benchmarks/onnx_models.py $(BENCH_FLAGS)

bench-networks: python-build ## Time whole models, their operations and tiny calls beside PyTorch
	$(RUN_PYTHON) python/benchmarks/networks.py $(BENCH_FLAGS)
