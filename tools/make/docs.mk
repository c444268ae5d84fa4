.PHONY: docs

docs: ## Render the C++ reference into build/docs/html
	@tools/need-packages doxygen
	@mkdir -p build/docs
	doxygen tools/Doxyfile
	@echo "Open build/docs/html/index.html"
