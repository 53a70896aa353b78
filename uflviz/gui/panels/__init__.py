"""The parts of the window that follow the run."""
