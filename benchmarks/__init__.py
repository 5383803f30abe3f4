"""Measuring: datasets, runs, reports and calibration."""
