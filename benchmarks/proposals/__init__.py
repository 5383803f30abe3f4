"""Definitions proposed from the labels of a dataset."""
