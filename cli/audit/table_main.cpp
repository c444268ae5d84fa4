// Prints the tables that end docs/audit.md, for `make audit-docs`.
#include <iostream>

#include "cli/audit/report.hpp"

int main() {
  using namespace samebits::cli::audit;
  std::cout << markdown_tables(build_map(embedded_sources()));
}
