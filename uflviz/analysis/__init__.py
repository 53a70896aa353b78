"""What the weights mean: mosaics, Gabor fits, the health of units."""
