"""PyTorch and NumPy as contenders. The harness starts `python3 -m bench.peers` and talks to it through pipes."""
