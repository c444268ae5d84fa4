.PHONY: install deb test-install

PREFIX ?= /usr/local

install: all ## Install the library, the headers and the command under PREFIX
	cmake --install $(BUILD) --prefix '$(PREFIX)'

deb: all ## Make a Debian package in build/release
	@tools/need-packages dpkg-dev file
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

test-install: all ## Install, then build and run an outside program in each supported way
	@tools/need-packages dpkg-dev file git python3
	SAMEBITS_BUILD=$(BUILD) CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) python3 properties/install/test_install.py -v $(INSTALL_TESTS)
