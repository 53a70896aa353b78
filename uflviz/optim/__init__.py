"""Optimisers, the gradient check and blocked evaluation."""
