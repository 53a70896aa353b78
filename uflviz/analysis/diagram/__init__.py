"""The diagram of a model: what a method declares, and its geometry for any size."""
