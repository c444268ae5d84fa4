.PHONY: mutants

mutants: ## Plant each fault of properties/mutants in turn; MUTANTS="AREA AREA:WORD :WORD" picks some
	@tools/need-packages $(TEST_PACKAGES) python3 ccache
	python3 properties/mutants/run.py --jobs $(JOBS) --cmake-flags='$(CMAKE_FLAGS)' $(MUTANTS)
