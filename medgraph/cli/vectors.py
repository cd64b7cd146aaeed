"""Commands that make, score and export embeddings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from medgraph.cli.common import app, command, connect, evaluate, subgroup
from medgraph.errors import InputError

if TYPE_CHECKING:
    from medgraph.workspace import Workspace

Preset = Annotated[str | None, Option(metavar="default|paper", help="Start from these settings.")]
Model = Annotated[str | None, Option(help="TransE, RotatE, DistMult, ComplEx, GCN or GAT.")]
EncoderName = Annotated[str | None, Option("--encoder", help="A Hugging Face name or a folder.")]
Pooling = Annotated[str | None, Option(metavar="auto|cls|mean", help="How tokens become one vector.")]
Graph = Annotated[str | None, Option(metavar="literature|entities", help="entities: MeSH alone.")]
Major = Annotated[bool | None, Option("--major-topics-only/--all-topics", help="Which headings are links.")]
Authors = Annotated[int | None, Option(metavar="N", help="Leave out authors of fewer papers.")]
Epochs = Annotated[int | None, Option(metavar="N", help="Passes over the triples.")]
Negatives = Annotated[int | None, Option(metavar="N", help="False heads, and as many tails, for a triple.")]
BatchSize = Annotated[int | None, Option(metavar="N", help="Triples in a step; 0 chooses.")]
Rate = Annotated[float | None, Option(metavar="RATE", help="0 is the model's own.")]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same vectors on a CPU.")]
Folder = Annotated[Path, Argument(metavar="DIR")]

export = subgroup("export", "Write the graph or its vectors as Parquet.")


def _settings(options: dict[str, object]) -> dict[str, object]:
    from medgraph.embed.settings import Settings

    return {name: value for name, value in options.items() if name in Settings.__dataclass_fields__}


@command(app, connects=False)
def embed(
    workspace: "Workspace",
    retrain: Annotated[bool, Option("--retrain", help="Train anew; other settings than before do too.")] = False,
    model: Model = None,
    encoder: EncoderName = None,
    preset: Preset = None,
    pooling: Pooling = None,
    graph: Graph = None,
    major_topics_only: Major = None,
    min_author_papers: Authors = None,
    epochs: Epochs = None,
    negatives: Negatives = None,
    batch_size: BatchSize = None,
    learning_rate: Rate = None,
    seed: Seed = None,
    write: Annotated[bool, Option(help="--no-write saves a new run and leaves the graph alone.")] = True,
    wait: Annotated[bool, Option("--wait", help="Wait for another writer, rather than exit with 75.")] = False,
    folder: Annotated[Path | None, Option(metavar="DIR", help="Train on an export, with no database.")] = None,
    source: Annotated[Path | None, Option("--import", metavar="DIR", help="Write back a saved run.")] = None,
) -> object:
    """Bring the vectors up to date.

    Settings that are not given stay as in the last run. Example: medgraph embed --retrain --model RotatE
    """
    settings = _settings(locals())
    if source and (folder or preset or retrain or not write or any(value is not None for value in settings.values())):
        raise InputError("--import writes a finished run back, and takes no other settings.")
    if folder:
        from medgraph.embed import offline

        return offline.train_folder(folder, preset=preset, **settings)
    connect()
    return workspace.import_run(source) if source else workspace.embed(retrain, write, wait, preset, **settings)


@command(evaluate)
def links(
    workspace: "Workspace",
    split: Annotated[str, Option(metavar="dev|test", help="Choose settings on dev; report test.")] = "test",
    model: Model = None,
    encoder: EncoderName = None,
    preset: Preset = None,
    pooling: Pooling = None,
    graph: Graph = None,
    major_topics_only: Major = None,
    min_author_papers: Authors = None,
    epochs: Epochs = None,
    negatives: Negatives = None,
    batch_size: BatchSize = None,
    learning_rate: Rate = None,
    seed: Seed = None,
) -> object:
    """Train without 2% of the links and rank them, beside text cosine and popularity.

    Example: medgraph evaluate links --split dev --model GAT
    """
    return workspace.evaluate_links(split, preset, **_settings(locals()))


@command(export)
def triples(
    workspace: "Workspace",
    folder: Folder,
    preset: Preset = None,
    graph: Graph = None,
    major_topics_only: Major = None,
    min_author_papers: Authors = None,
) -> object:
    """Nodes, triples and texts, for PyKEEN, PyG or `embed --folder`.

    Example: medgraph export triples out
    """
    return workspace.export_triples(folder, preset, **_settings(locals()))


@command(export)
def vectors(workspace: "Workspace", folder: Folder) -> object:
    """The last complete run's vectors.

    Example: medgraph export vectors out
    """
    return workspace.export_vectors(folder)
