"""Choosing a threshold on a stored run, and saving it as a policy."""
