"""The example data that ships with Evalsite."""
