"""Each of the two distributions declares what its code imports, and nothing else."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]
OURS = ("evalsite", "benchmarks", "judgments")
# Django loads the one by name, and the other's script is served from its package.
USED_WITHOUT_IMPORT = {"psycopg", "plotly"}
LOCAL_MODEL = {"judgments.core.backends.similarity", "judgments.core.backends.weights"}

server, client = (tomllib.loads((ROOT / at / "pyproject.toml").read_text()) for at in (".", "client"))


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph(*OURS, include_external_packages=True, cache_dir=None)


def names(requirements):
    return {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", each)[0].lower()) for each in requirements}


def libraries(modules):
    providers = packages_distributions()
    tops = {module.partition(".")[0] for module in modules} - {*OURS, *sys.stdlib_module_names}
    return names(providers[top][0] for top in tops)


def test_the_server_declares_what_it_imports(graph):
    assert names(server["project"]["dependencies"]) == libraries(graph.modules) | USED_WITHOUT_IMPORT


def test_the_client_declares_and_ships_what_it_imports(graph):
    for_local = libraries(set().union(*map(graph.find_modules_directly_imported_by, LOCAL_MODEL))) - {"msgspec"}
    assert names(client["project"]["optional-dependencies"]["local"]) == for_local
    # Backends are loaded by name.
    waiting = {"evalsite.client", *graph.find_descendants("judgments.core.backends")}
    reached = set()
    while waiting := waiting - reached - LOCAL_MODEL:
        reached |= waiting
        waiting = set().union(*map(graph.find_modules_directly_imported_by, waiting))
    assert names(client["project"]["dependencies"]) == libraries(reached)
    shipped = client["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].values()
    prefixes = tuple(path.removesuffix(".py").replace("/", ".") for path in shipped)
    assert [module for module in reached if module.startswith(OURS) and not module.startswith(prefixes)] == []


def test_both_ask_for_the_same_versions():
    asked = client["project"]["dependencies"] + client["project"]["optional-dependencies"]["local"]
    assert set(asked) <= set(server["project"]["dependencies"])
    for key in ("version", "requires-python"):
        assert client["project"][key] == server["project"][key]
