"""Denoising a picture, and filling in its missing pixels, with bases learned from it."""
