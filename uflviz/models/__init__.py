"""The maths: pure functions of arrays, each cost beside its gradient."""
