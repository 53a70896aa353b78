"""Sparse and topographic coding."""
