"""What the weights mean: mosaics, Gabor fits and statistics of the units."""
