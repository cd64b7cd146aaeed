"""A run's metadata. Reading it needs no array library, so that `status` stays quick."""

from pathlib import Path

from medgraph.common.files import check_intact, read_json
from medgraph.errors import InputError
from medgraph.results import EmbedReport, Row
from medgraph.schema import RELATIONS

FORMAT = 2
RETRAIN = "`medgraph embed --retrain` makes a new run; or restore the file from a backup."


def describe(folder: Path) -> Row:
    """The content of run.json, if all of the run's files are intact."""
    description = read_json(folder / "run.json", RETRAIN)
    check_intact((folder / name for name in ("nodes.parquet", "triples.parquet", "vectors.safetensors")), RETRAIN)
    if description["format"] > FORMAT:
        raise InputError(f"The run in {folder} has format {description['format']}. Upgrade medgraph to read it.")
    return description


def encoding_of(description: Row) -> Row:
    """How a run's texts were encoded. One of workspace format 1 knows only its encoder's name and pooling."""
    settings = description["settings"]
    return {"encoder": settings["encoder"], "pooling": settings["pooling"], **description.get("encoding", {})}


def unknown_relations(description: Row) -> list[str]:
    """Those that the schema gained after the run was trained. It has no vectors of them."""
    known = description.get("relations") or description["triples"]
    return [name for name in RELATIONS if name not in known]


def report(action: str, folder: Path, placed: int = 0, written: int = 0) -> EmbedReport:
    run = describe(folder)
    model, papers = run["settings"]["model"], run["nodes"]["paper"]
    return EmbedReport(action, run["run"], model, run["dimension"], papers, placed, written, str(folder))
