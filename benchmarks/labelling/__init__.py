"""Labelling and correcting a dataset, in a draft that becomes its next version."""
