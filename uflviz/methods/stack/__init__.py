"""Stacked layers: pre-training, then fine-tuning."""
