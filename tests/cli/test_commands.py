from importlib import metadata

import typer

from medgraph import Workspace
from medgraph.cli import application
from tests.fixtures import cli


def commands():
    for name, command in typer.main.get_command(application()).commands.items():
        for second, each in getattr(command, "commands", {"": command}).items():
            yield f"{name} {second}".removesuffix("NAME").strip(), each


def test_version():
    assert cli("--version").stdout == f"medgraph {metadata.version('medgraph')}\n"


def test_each_command_is_a_method_and_explains_its_options():
    for name, command in commands():
        assert command.help.startswith(getattr(Workspace, name.replace(" ", "_")).__doc__.splitlines()[0])
        assert "Example: medgraph" in command.help
        assert [it.name for it in command.params if not it.help] == [], name


def test_the_released_options_remain():
    settings = "--preset --graph --major-topics-only --all-topics --min-author-papers"
    training = f"{settings} --model --encoder --pooling --epochs --negatives --batch-size --learning-rate --seed"
    released = {
        "load": "--dry-run",
        "fetch pubmed": "--follow-citations --max-papers",
        "fetch mesh": "--supplements --no-supplements",
        "fetch updates": "--first --last --without-baseline",
        "embed": f"{training} --retrain --write --no-write --wait --folder --import",
        "evaluate links": f"{training} --split",
        "export triples": settings,
        "query": "-p --param --write --timeout --max-rows",
        "search": "-k --k --from-year --to-year --journal --mesh --type --meaning --words-only",
        "similar": "-k --text --by --find",
        "train": "--dev --method --mesh --headings --no-headings --encoder --seed --inputs --head --combine "
        "--mask-entities --max-tokens --epochs --learning-rate --neighbours --threshold",
        "predict": "--text --all --explain --write --csv",
        "db backup": "--replace --files-only",
        "app": "--port --host",
        "demo": "--no-app",
    }
    flags = {
        name: {flag for it in command.params for flag in it.opts + it.secondary_opts} for name, command in commands()
    }
    assert {name: {*own.split(), "-w", "--json"} - flags[name] for name, own in released.items()} == {
        name: set() for name in released
    }
