"""Convolutional autoencoders, stacked to start a convolutional network."""
