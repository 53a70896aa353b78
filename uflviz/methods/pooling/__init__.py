"""Convolution and pooling: filters that were learned from patches, put to work on pictures."""
