.PHONY: bench bench-build bench-docs bench-model bench-smoke

BENCH_PACKAGES := $(BUILD_PACKAGES) libbenchmark-dev libeigen3-dev libdnnl-dev python3
# The environment of tools/python-env, if it has been made, brings PyTorch and NumPy into the run.
BENCH_ENV_PYTHON := $(wildcard $(or $(SAMEBITS_ENV),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/samebits/env)/bin/python)
BENCH_PYTHON ?= $(or $(BENCH_ENV_PYTHON),$(wildcard /usr/bin/python3),python3)
BENCH := $(BENCH_PYTHON) -m bench

bench-build:
	@tools/need-packages $(BENCH_PACKAGES)
	cmake --preset bench $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target samebits_bench

bench: bench-build ## Time every operation beside its peers; FILTER=REGEX picks cases, CASE='LINE' runs your own, SEED=N draws some
	@$(if $(BENCH_ENV_PYTHON),,tools/need-packages python3-matplotlib)
	@$(BENCH) $(if $(FILTER),--filter '$(value FILTER)') $(if $(CASE),--case '$(CASE)') $(if $(SEED),--random $(SEED)) $(ARGS)

bench-docs: ## Write the tables and the chart of the last whole `make bench` into the manual
	@$(BENCH) --docs

bench-model: ## Model the inner loops of the products for Arm and Intel server cores, with llvm-mca
	@tools/need-packages g++ g++-aarch64-linux-gnu llvm-19 python3
	python3 -m bench.model_loops

bench-smoke: bench-build ## Test the benchmark, and check every contender's results; times nothing
	@$(if $(BENCH_ENV_PYTHON),,tools/need-packages python3-numpy)
	$(BENCH_PYTHON) -m unittest discover -s bench/tests -t .
	$(BENCH) --smoke
