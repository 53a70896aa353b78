"""The maths that methods share: dense layers, activations, penalties and noise."""
