"""A grid of runs: its cells, its folder, and the processes that train it."""
