"""The docs name only what exists, and their examples run."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from medgraph import Workspace, cypher
from medgraph.cli import application
from tests.fixtures import article, article_set, column, write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(language, pages=PAGES):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


def examples():
    helps = [
        line for path in ROOT.glob("medgraph/cli/*.py") for line in re.findall(r'Example: (.*)"""', path.read_text())
    ]
    return [
        found
        for text in blocks("sh") + helps
        for found in re.findall(r'(?:^|[ /])medgraph ((?:"[^"]*"|[^#&>\n])+)', text, re.M)
    ]


def test_command_lines_parse():
    root = typer.main.get_command(application())
    assert len(examples()) > 80
    for example in examples():
        command, words = root, shlex.split(example)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0) if words[0] in command.commands else "NAME"]
        assert command.make_context("medgraph", words).args == [], example


def test_the_generated_pages_are_up_to_date():
    for path, text in runpy.run_path(ROOT / "scripts/write_docs.py")["pages"]().items():
        assert path.read_text() == text, "run scripts/write_docs.py"


def test_links_and_named_queries():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), target
    assert all(f"| `{name}` |" in (ROOT / "docs/graph.md").read_text() for name in cypher.named())


def test_python_and_cypher_examples(workspace, topic_files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(topic_files, "records")
    (script,), (predicted, query) = blocks("python", [ROOT / "docs/workspace.md"]), blocks("cypher")
    exec(script, {})
    printed = capsys.readouterr().out
    assert (printed.count("Study"), printed.endswith("['Dementia']\n")) == (3, True)
    with Workspace("my-topic") as same:
        assert same.query(query, {"a": 3, "b": 3}) == [{"cosine": pytest.approx(1, abs=1e-4)}]
        same.train("screening", [{"pmid": n, "labels": "excluded" if n % 3 else "included"} for n in range(1, 30)])
        same.save_predictions("screening")
        assert len(same.query(predicted)) == 40


@pytest.fixture
def recipe(workspace, topic_files, tmp_path, monkeypatch):
    """Runs a page's Python, and returns its variables."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(topic_files, "records")

    def run(user):
        exec("".join(blocks("python", [ROOT / f"docs/recipes/{user}.md"])), found := {})
        found["workspace"].close()
        return found

    return run


def test_the_researchers_recipes(recipe):
    found = recipe("researcher")
    authored = found["scores"].query("relation == 'WRITTEN_BY'").index.get_level_values("trial")
    assert (set(authored), len(found["vectors"])) == ({"TransE", "RotatE"}, 120)


def test_the_reviewers_recipes(recipe):
    decisions = "".join(f"{n},{'' if n > 45 else 'excluded' if n % 3 else 'included'}\n" for n in range(1, 121))
    write(".", "sheet.csv", f"pmid,labels\n{decisions}")
    found = recipe("reviewer")
    assert sorted(found["ranked"]["pmid"][:25]) == [*range(48, 121, 3)]
    assert re.findall(r"AN  - (\d+)", Path("included.ris").read_text()) == [*map(str, range(3, 46, 3))]
    assert sum(row["citers"] for row in found["missed"]) == 15


def test_the_curators_recipes(recipe, workspace):
    new = article(200, "Amyloid plaques, tau tangles and memory decline."), article(201, types=["Editorial"])
    write("records", "new.xml", article_set(*new))
    assert list(recipe("curator")["ids"].sort_values()) == ["200", "201"]
    assert column(workspace, "MATCH (p:Paper) WHERE p.pmid >= 200 RETURN [p.pmid, p.predicted_dementia]") == [
        [200, None]
    ]
