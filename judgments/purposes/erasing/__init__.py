"""Taking data out: erasing inputs, and deleting an upload or a purpose. None of it helps a gate."""
