"""The docs name only what exists, and their examples run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from medgraph import Workspace, cypher
from medgraph.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


def examples():
    helps = [line for path in ROOT.glob("medgraph/cli/*.py") for line in re.findall(r"Example: (.*)", path.read_text())]
    return [
        found for text in blocks("sh") + helps for found in re.findall(r"(?:^|[ /])medgraph ([^#&>\n]+)", text, re.M)
    ]


@pytest.mark.parametrize("example", examples())
def test_command_lines_parse(example):
    command, words = typer.main.get_command(app), shlex.split(example)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0) if words[0] in command.commands else "NAME"]
    assert command.make_context("medgraph", words).args == []


def test_links_and_named_queries():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), target
    assert all(f"| `{name}` |" in (ROOT / "docs/graph.md").read_text() for name in cypher.named())


def test_python_and_cypher_examples(workspace, topic_files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(topic_files, "records")
    (script,), (predicted, query) = blocks("python"), blocks("cypher")
    exec(script, {})
    printed = capsys.readouterr().out
    assert (printed.count("Study"), printed.endswith("['Dementia']\n")) == (3, True)
    with Workspace("my-topic") as same:
        assert same.query(query, {"a": 3, "b": 3}) == [{"cosine": pytest.approx(1, abs=1e-4)}]
        same.train("screening", [{"pmid": n, "labels": "excluded" if n % 3 else "included"} for n in range(1, 30)])
        same.save_predictions("screening")
        assert len(same.query(predicted)) == 40
