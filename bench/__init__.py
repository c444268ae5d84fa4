"""The benchmark: `python3 -m bench --help`, and docs/performance.md."""
