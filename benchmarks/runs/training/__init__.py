"""Fitting the `trained` backend to a dataset's labels, as a part of a run."""
