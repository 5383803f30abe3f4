"""The example, run as its user would."""

import shlex
import subprocess
import sys
from contextlib import contextmanager

from tests.docs.pages import ROOT, code_blocks

COMMAND = [sys.executable, "-m", "examples.refund_assistant"]


@contextmanager
def served(*options):
    command = [*COMMAND, "--serve", "0", *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def compare_modes(install):
    """The report of the comparison that the manual gives."""
    with served() as url:
        command = code_blocks("workflows.md", "sh")[1].replace("\\\n", "").replace("http://127.0.0.1:8100", url)
        _, compare, cases, *options = shlex.split(command)
        return install.json(compare, ROOT / cases, *options)
