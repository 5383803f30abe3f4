"""Reading a stored run. Nothing here calls a backend."""
