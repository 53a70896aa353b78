"""Controls and views that know nothing of runs."""
