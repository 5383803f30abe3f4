import html
import json
import lzma
import re

import httpx
import pytest

from tests.evalsite.backups.release_store import RELEASES, figures_of
from tests.evalsite.backups.used_store import FACTS, USED
from tests.install import Install


@pytest.mark.parametrize("store", sorted(RELEASES.glob("*.zip")), ids=lambda path: path.stem)
def test_a_store_of_an_earlier_release_opens_and_gives_the_same_figures(store, install):
    install.run("restore", store)
    figures = figures_of(install)
    assert figures
    assert figures == json.loads(store.with_suffix(".json").read_text())


def differences(then, now, place, *, in_values):
    """Where a document has lost a key or, if values count, changed one. It may have gained keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from differences(value, now[key], f"{place} {key}", in_values=in_values)
            else:
                yield f"{place} has lost {key}"
    elif isinstance(then, list) and isinstance(now, list) and (len(then) == len(now) or not in_values):
        for pair in zip(then, now, strict=False):
            yield from differences(*pair, place, in_values=in_values)
    elif in_values and then != now:
        yield f"{place} was {then!r:.100} and is {now!r:.100}"


@pytest.fixture(params=["restored", "opened in place"])
def upgraded(request, release, tmp_path):
    install = Install(tmp_path, embedded=request.param != "restored")
    if request.param == "restored":
        install.run("restore", release / "backup.zip")
    else:
        (tmp_path / "home").mkdir()
        database = lzma.decompress((release / "evalsite.sqlite3.xz").read_bytes())
        (tmp_path / "home" / "evalsite.sqlite3").write_bytes(database)
    with install.serve("--no-worker") as site:
        yield site


def broken_pages(site):
    """Follows the links from the home page, to one page of each shape."""
    waiting, seen = [site.welcome_link, "/"], set()
    with httpx.Client(base_url=site.url, follow_redirects=True, timeout=60) as browser:
        for address in waiting:
            page = browser.get(address)
            if not page.is_success:
                yield address, page.status_code
            for link in re.findall(r'<a [^>]*href="(/[^"#]*)', page.text):
                shape = re.sub(r"(cases|records)/\d+|\?.*", "", link)
                if shape not in seen:
                    seen.add(shape)
                    waiting.append(html.unescape(link))
    assert len(seen) > 40


@pytest.mark.parametrize("release", sorted(USED.iterdir()), ids=lambda path: path.name)
def test_a_used_store_keeps_its_answers_labels_reviews_and_audit_log(release, upgraded):
    said = json.loads(lzma.decompress((release / "api.json.xz").read_bytes()))
    with upgraded.api(name="after the upgrade") as api:
        now = {path: api.get(path).raise_for_status().json() for path in said}
    changes = {
        change for path in said for change in differences(said[path], now[path], path, in_values=path in FACTS)
    }
    assert sorted(changes) == []
    assert (now["/purposes/guard/policy"]["mode"], now["/purposes/routing/policy"]["mode"]) == (
        "ENFORCE",
        "SHADOW",
    )
    assert list(broken_pages(upgraded)) == []
