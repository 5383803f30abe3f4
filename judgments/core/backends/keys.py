"""Keys that come from the environment. No message repeats one."""

import os
import re

from judgments.core.backends.base import BackendSpec
from judgments.core.backends.specs import address_in_environment, checked_key_variable
from judgments.core.errors import InputError, Problem


def key_in_environment(spec: BackendSpec) -> str | None:
    """The key in the variable that the spec names; None if it names none."""
    if spec.key_variable is None:
        return None
    variable = checked_key_variable(spec.key_variable)
    if not (key := os.environ.get(variable, "").strip()):
        raise InputError(f"The backend “{spec.name}” needs a key. Set the environment variable {variable}.")
    if spec.url_variable and address_in_environment(spec.url_variable) != spec.url:
        cause = f"{variable} is now the key for another address than {spec.url}, which this run uses."
        raise InputError(Problem(cause, f"Set {spec.url_variable} to that address, or start a new run."))
    return checked_key(key)


def checked_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]{1,4096}", key := key.strip()):
        cause = "The key holds a space or a character that cannot be sent in a header."
        raise InputError(Problem(cause, "Copy it again, with nothing around it.", field="key"))
    return key
