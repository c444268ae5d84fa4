"""NumPy with one element of each result off by one, for the harness to refuse."""

import sys

from bench.peers import numpy_peer
from bench.peers.__main__ import Server


def spoil(result):
    result.flat[-1] += 1
    return result


if __name__ == "__main__":
    numpy_peer.to_array = spoil
    Server(sys.stdin.buffer, sys.stdout.buffer, [numpy_peer]).serve()
