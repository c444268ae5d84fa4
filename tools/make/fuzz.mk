.PHONY: fuzz fuzz-npy fuzz-arguments

FUZZ_SECONDS ?= 60
FUZZ_BUILD := build/fuzz
FUZZ_COMPILE := clang++ -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
  -fno-sanitize-recover=all -I. -Ifast/include

fuzz: fuzz-npy fuzz-arguments ## Fuzz the .npy and argument parsers for FUZZ_SECONDS each

# What it finds is saved beside the seeds, where `make test` replays it.
fuzz-npy fuzz-arguments: fuzz-%: all
	@tools/need-packages clang libclang-rt-dev
	mkdir -p $(FUZZ_BUILD)/$*-corpus
	$(FUZZ_COMPILE) properties/fuzz/$*.cpp $(sort $(wildcard cli/$*/*.cpp) cli/npy/error.cpp) \
	  cli/support/machine.cpp cli/support/refusal.cpp operations/text.cpp \
	  $(BUILD)/operations/libsamebits_operations.a $(BUILD)/reference/libsamebits_reference.a \
	  $(BUILD)/fast/libsamebits.a -ltbb -o $(FUZZ_BUILD)/$*
	$(FUZZ_BUILD)/$* $(FUZZ_BUILD)/$*-corpus properties/fuzz/corpus/$* -artifact_prefix=properties/fuzz/corpus/$*/ \
	  -max_total_time=$(FUZZ_SECONDS) -max_len=1024 -timeout=20 -malloc_limit_mb=100 \
	  -entropic_scale_per_exec_time=1 -verbosity=0 -print_funcs=0 -print_final_stats=1
