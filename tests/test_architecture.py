"""The import rules of docs/architecture.md."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import medgraph
from medgraph import cypher
from medgraph.graph import queries

ROOT = Path(medgraph.__file__).parent
TREES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text())
    for path in ROOT.rglob("*.py")
}
BASE = {"errors", "progress", "results", "schema", "common"}
MAY_IMPORT = {
    **dict.fromkeys(("errors", "progress", "results", "schema"), frozenset()),
    **dict.fromkeys(("common", "downloads", "cypher", "ingest", "embed"), BASE),
    "graph": BASE | {"ingest", "cypher"},
    "classify": BASE | {"embed"},
    "storage": BASE | {"graph", "embed"},
    "services": BASE | {"downloads", "cypher", "ingest", "graph", "embed", "classify", "storage"},
    "workspace": BASE | {"cypher", "services", "embed", "classify"},
    "": {"errors", "workspace"},
    "cli": BASE | {"", "embed"},  # for `embed --folder`, which needs no workspace
    "app": BASE | {"", "downloads", "cypher"},
    "__main__": {"cli"},
}


def part(module):
    return [*module.split("."), ""][1]


def imports(module):
    """All that it imports, inside functions and for type checking too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in TREES else node.module for name in names)


def test_each_part_imports_only_those_below_it():
    wrong = {
        (module, other)
        for module in TREES
        for other in imports(module)
        if other in TREES and part(other) not in {part(module), *MAY_IMPORT[part(module)]}
    }
    assert not wrong


def test_there_are_no_cycles():
    assert (
        len([*graphlib.TopologicalSorter({name: {*imports(name)} & {*TREES} for name in TREES}).static_order()]) > 150
    )
    assert (
        len([*graphlib.TopologicalSorter({name: may - {name} for name, may in MAY_IMPORT.items()}).static_order()]) > 9
    )


def test_only_graph_talks_to_neo4j():
    users = {module for module in TREES if any(name.split(".")[0] == "neo4j" for name in imports(module))}
    assert {module for module in users if part(module) != "graph"} == {"medgraph.cli.commands"}  # which preloads it


def test_no_cypher_and_no_query_name_lies_outside_graph_and_cypher():
    names = {*queries.templates(), *cypher.named()}
    for module, tree in TREES.items():
        if part(module) not in ("graph", "cypher"):
            for node in ast.walk(tree):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    assert node.value not in names and not re.search(r"(MATCH|MERGE) .*\(|UNWIND ", node.value), module


def test_every_query_is_used():
    code = "".join(path.read_text() for path in ROOT.glob("graph/**/*") if path.suffix in (".py", ".cypher"))
    assert [name for name in queries.templates() if f'"{name}"' not in code and f"<<{name}>>" not in code] == []


def test_workspace_only_delegates():
    (workspace,) = (node for node in TREES["medgraph.workspace"].body if isinstance(node, ast.ClassDef))
    public = [node for node in workspace.body if isinstance(node, ast.FunctionDef) and node.name[0] != "_"]
    assert {(len(method.body), bool(ast.get_docstring(method))) for method in public} == {(2, True)}
    assert not workspace.bases and not any(method.args.kwarg for method in public)


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ([name for name in TREES if part(name) == "cli"], "neo4j numpy pandas torch"),
        ([name for name in TREES if part(name) == "services" and not name.endswith(".app")], "torch"),
        (["medgraph.services.load", "medgraph.embed.offline", "medgraph.classify.doc2doc.model"], "neo4j torch"),
        (["medgraph.classify.transformer.model", "medgraph.embed.torchrun"], "neo4j"),
    ],
)
def test_slow_libraries_are_imported_only_where_they_are_needed(modules, absent):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {*absent.split()} & {*loaded}
