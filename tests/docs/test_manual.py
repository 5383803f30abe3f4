"""The manual's commands, run as they are printed."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evalsite import environment
from evalsite.cli import main
from tests.docs.pages import ROOT, code_blocks, text_of
from tests.install import need

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]


def shell(install, script, folder=ROOT):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=install.env | {"PATH": path}, capture_output=True, text=True)
    need("could not be downloaded" not in done.stderr, "the local model")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_curl_examples_run(install):
    need(shutil.which("curl") and shutil.which("jq"), "curl and jq")
    with install.serve() as site:
        scripts = [code_blocks(page, "sh")[0] for page in ("commands.md", "records.md")]
        report, answer = (shell(install, each.replace("http://localhost:8000", site.url)) for each in scripts)
    assert json.loads(report)["baseline"] == {"correct": 32, "labelled": 56}
    assert json.loads(answer) == json.loads(code_blocks("records.md", "json")[0])


def test_every_command_setting_and_page_is_listed():
    commands = [name for name, command in main.commands.items() if not command.hidden]
    assert [name for name in commands if f"`{name}" not in text_of("commands.md")] == []
    assert [name for name in environment.NAMES if f"| `{name}` |" not in text_of("deployment.md")] == []
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_and_command_options_exist(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
    for name, arguments in re.findall(r"\bevalsite ([a-z-]+)\b((?:\\\n|[^\n`|#])*)", text):
        if name in main.commands:
            known = {option for parameter in main.commands[name].params for option in parameter.opts}
            assert set(re.findall(r"--[a-z-]+", arguments)) <= known | {"--help"}, arguments
