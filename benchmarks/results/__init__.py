"""The one way to read a run: `reading.read(run, selection)`. Reports, calibration and panels stand above it."""
