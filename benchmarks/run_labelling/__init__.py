"""Certifying a threshold for a run over unlabelled cases, by asking only for the labels that count."""
