"""The sample that the server draws, and the labels that people give it."""
