.PHONY: fuzz fuzz-npy fuzz-arguments fuzz-model model-seeds

FUZZ_SECONDS ?= 60
FUZZ_BUILD := build/fuzz
FUZZ_COMPILE := clang++ -std=c++20 -O1 -gline-tables-only -ffp-contract=off -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -I. -Ifast/include -Igraph/include -DONNX_NAMESPACE=onnx -DONNX_ML=1
# What each fuzzer instruments. The rest comes from the release build.
FUZZED_npy = $(wildcard graph/npy/*.cpp graph/support/*.cpp)
FUZZED_arguments = $(wildcard cli/arguments/*.cpp graph/support/*.cpp) cli/support/machine.cpp operations/text.cpp
FUZZED_model = $(wildcard $(addprefix graph/,*.cpp files/onnx.cpp load/*.cpp operators/*.cpp plan/*.cpp steps/*.cpp support/*.cpp))
FUZZ_OBJECTS = $(patsubst %.cpp,$(FUZZ_BUILD)/objects/%.o,properties/fuzz/$*.cpp $(FUZZED_$*))
FUZZ_LIBRARIES := $(addprefix $(BUILD)/,graph/libsamebits_model.a graph/libsamebits_graph.a \
  operations/libsamebits_operations.a reference/libsamebits_reference.a fast/libsamebits.a) -ltbb -lonnx_proto -lprotobuf

fuzz: fuzz-npy fuzz-arguments fuzz-model ## Fuzz the .npy and argument parsers and the model runner, for FUZZ_SECONDS each

$(FUZZ_BUILD)/objects/%.o: %.cpp
	@mkdir -p $(@D)
	$(FUZZ_COMPILE) -MMD -MP -c $< -o $@
-include $(shell find $(FUZZ_BUILD)/objects -name '*.d' 2>/dev/null)

fuzz-model: model-seeds
model-seeds:
	mkdir -p $(FUZZ_BUILD)/model-corpus
	$(PYTHON) properties/fuzz/model_seeds.py $(FUZZ_BUILD)/model-corpus

# What it finds is saved beside the seeds, where `make test` replays it.
fuzz-npy fuzz-arguments fuzz-model: fuzz-%: all
	@tools/need-packages clang libclang-rt-dev
	mkdir -p $(FUZZ_BUILD)/$*-corpus
	$(MAKE) -j $(JOBS) $(FUZZ_OBJECTS)
	$(FUZZ_COMPILE) $(FUZZ_OBJECTS) $(FUZZ_LIBRARIES) -o $(FUZZ_BUILD)/$*
	$(FUZZ_BUILD)/$* $(FUZZ_BUILD)/$*-corpus properties/fuzz/corpus/$* -artifact_prefix=properties/fuzz/corpus/$*/ \
	  -max_total_time=$(FUZZ_SECONDS) -max_len=$(if $(filter model,$*),4096,1024) -timeout=20 -malloc_limit_mb=100 \
	  -entropic_scale_per_exec_time=1 -verbosity=0 -print_funcs=0 -print_final_stats=1
