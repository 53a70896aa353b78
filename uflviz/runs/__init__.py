"""The record of a run: its history, its data source, and its file."""
