"""Whether this process has the secret key that the saved backends' keys were encrypted with."""

from judgments.backends.models import SavedBackend


def wrong_secret_key() -> str | None:
    """What is wrong and how to mend it, or None if every saved key can be read."""
    locked = [backend.name for backend in SavedBackend.objects.exclude(encrypted_key="") if _is_locked(backend)]
    if not locked:
        return None
    return (
        f"The keys of these backends were encrypted with another secret key: {', '.join(locked)}. "
        "Set EVALSITE_SECRET_KEY to that one; unless it was set there too, it is the file secret-key "
        "in the server's data folder. If it is lost, an admin pastes the keys again on the Backends page."
    )


def _is_locked(backend: SavedBackend) -> bool:
    from judgments.backends.encryption import decrypt

    return decrypt(backend.encrypted_key, backend.url) is None
