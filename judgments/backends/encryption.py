"""Pasted keys at rest. Each is sealed to its address, so that it opens for no other."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(key: str, url: str) -> str:
    return _cipher(url).encrypt(key.encode()).decode()


def decrypt(encrypted: str, url: str) -> str | None:
    """None if the site's secret key or the address is not the one that it was sealed with."""
    try:
        return _cipher(url).decrypt(encrypted).decode()
    except InvalidToken:
        return None


def _cipher(url: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("evalsite.backend-key", url, algorithm="sha256").digest()))
