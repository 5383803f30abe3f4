"""What the built-in areas are made from. No module here is an area."""
