"""A run: its history, saving and loading, exports and sweeps."""
