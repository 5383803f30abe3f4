"""Sign-off, override and rollback, and what applications are told to apply."""
