"""The last served policy on disk, for an application that starts while Evalsite does not answer."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_state_path

from judgments.client.outbox import log

FOLDER_VARIABLE = "EVALSITE_CLIENT_CACHE"


class PolicyCopy:
    """One file for each address and purpose, which any number of processes may share."""

    def __init__(self, url: str, purpose: str) -> None:
        folder = Path(os.environ.get(FOLDER_VARIABLE) or user_state_path("evalsite-client")).absolute()
        name = hashlib.sha256(f"{url}\n{purpose}".encode()).hexdigest()[:32]
        self.path = folder / f"{name}.json"
        self._has_warned = False

    def read(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except OSError:
            return None

    def keep(self, served: bytes) -> None:
        if self.read() == served:
            return
        draft = self.path.with_suffix(f".{uuid4().hex}")
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(served)
            draft.replace(self.path)
        except OSError as error:
            # With no copy a guard applies its fallback; with an outdated one it might enforce nothing.
            for path in (draft, self.path):
                with suppress(OSError):
                    path.unlink()
            if not self._has_warned:
                message = "Could not keep the policy on disk (%s). Point %s at a folder that can be written."
                log.warning(message, error, FOLDER_VARIABLE)
            self._has_warned = True
