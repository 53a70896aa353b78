"""The training contract (setting, state, stage, trainer), and the two drivers of descent."""
