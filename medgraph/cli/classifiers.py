"""Commands that train and use classifiers."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from medgraph.cli.common import app, command, evaluate, show
from medgraph.errors import InputError

if TYPE_CHECKING:
    from medgraph.workspace import Workspace

Name = Annotated[str, Argument(metavar="NAME", help="The classifier.")]
_MEASURES = ("accuracy", "micro_f1", "macro_f1", "average_precision")
_FIELDS = ("name", "method", "examples", "unlabelled", "seconds", "scored_on", "documents", "threshold")


def _print_report(report: dict[str, Any]) -> None:
    def table(title: str, rows: list[dict[str, Any]]) -> None:
        print(f"\n{title}")
        show(rows, False, ())

    def span(bounds: list[float]) -> str:
        return "{} to {}".format(*bounds)

    show({name: report.get(name) for name in (*_FIELDS, "calibration_error")}, False, ())
    measures = [
        {
            "measure": name,
            "score": report[name],
            "95% interval": span(report["intervals"][name]),
            "text only": report["text_only"][name],
            "95% interval of the gain": span(report["gain_intervals"][name]),
        }
        for name in _MEASURES
        if name in report
    ]
    table("Scores", measures)
    table("Classes", report["classes"])
    if "confusion" in report:
        table("Confusion", [{"true \\ given": label, **row} for label, row in report["confusion"].items()])
    if "screening" in report:
        table("Screening, likeliest first", report["screening"])
    if report.get("sources"):
        table("Sources", [{"source": name, "weight": weight} for name, weight in report["sources"].items()])


def _print_predictions(result: Any) -> None:
    def line(row: dict[str, Any]) -> dict[str, Any]:
        best = sorted(row["scores"], key=lambda label: -row["scores"][label])[:3]
        shown = {"id": row["id"], "labels": row["labels"], "scores": [f"{it} {row['scores'][it]:.2f}" for it in best]}
        if "not_scored" in row:
            shown["scores"] = row["not_scored"]
        if "evidence" in row:
            shown["evidence"] = [item["name"] for item in row["evidence"]]
            shown["neighbours"] = [f"{item['id']} ({', '.join(item['labels'])})" for item in row["neighbours"]]
        return shown | {"title": row["title"]}

    show(result if isinstance(result, dict) else [line(row) for row in result], False, ())


@command(app, printer=_print_report)
def train(
    workspace: "Workspace",
    name: Name,
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Leave out to train on the same examples again.")
    ] = None,
    dev: Annotated[Path | None, Option(metavar="FILE", help="More labelled documents, to choose settings on.")] = None,
    method: Annotated[str | None, Option(help="default, literature-graph, gcn, gat or netmf.")] = None,
    mesh: Annotated[list[str] | None, Option(metavar="TERM", help="Label the graph's papers by this subtree.")] = None,
    headings: Annotated[
        bool | None, Option("--headings/--no-headings", help="Read papers' MeSH. Default: unless labels come from it.")
    ] = None,
    encoder: Annotated[str | None, Option(help="A Hugging Face name or a folder.")] = None,
    seed: Annotated[int | None, Option(metavar="N")] = None,
    inputs: Annotated[str | None, Option(help="literature-graph: any of text,paper,entities,entity-graph.")] = None,
    head: Annotated[str | None, Option(help="literature-graph: any of cls,token,vector.")] = None,
    combine: Annotated[str | None, Option(metavar="concat|max", help="literature-graph: the head's parts.")] = None,
    mask_entities: Annotated[bool | None, Option("--mask-entities", help="literature-graph: hide mentions.")] = None,
    max_tokens: Annotated[int | None, Option(metavar="N", help="literature-graph: default 512.")] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="literature-graph: default 5.")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="literature-graph.")] = None,
    neighbours: Annotated[int | None, Option(metavar="N", help="gcn, gat, netmf: chosen on dev by default.")] = None,
    threshold: Annotated[float | None, Option(metavar="COSINE", help="gcn, gat, netmf: likewise.")] = None,
) -> object:
    """Train a classifier on labelled PMIDs or documents.

    Example: medgraph train screening labelled.csv
    """
    options = {key: value for key, value in locals().items() if key not in ("workspace", "name", "file", "dev", "mesh")}
    return workspace.train(name, file, dev, mesh or (), **options)


@command(app, printer=_print_predictions)
def predict(
    workspace: "Workspace",
    name: Name,
    documents: Annotated[list[str] | None, Argument(metavar="[FILE-or-PMID]...")] = None,
    text: Annotated[str | None, Option(help="Free text to classify.")] = None,
    every: Annotated[bool, Option("--all", help="Every paper of the graph, best first.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add the words, terms and neighbours behind each.")] = False,
    write: Annotated[bool, Option("--write", help="Store the predictions on the papers.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also save them as CSV.")] = None,
) -> object:
    """Classify papers, documents or text.

    Example: medgraph predict screening --all --write --csv ranked.csv
    """
    if not every:
        return workspace.predict(name, *(documents or ()), text=text, explain=explain, write=write, csv=csv)
    if documents or text is not None:
        raise InputError("--all classifies the graph's papers, and takes no others.")
    return (
        workspace.save_predictions(name, write, csv, explain)
        if write or csv
        else [*workspace.predict_all(name, explain, ranked=True)]
    )


@command(evaluate, "NAME", printer=_print_report)
def classifier(workspace: "Workspace", name: Name, file: Annotated[Path, Argument(metavar="FILE")]) -> object:
    """Score the classifier NAME on a labelled FILE.

    Example: medgraph evaluate screening held-out.csv
    """
    return workspace.evaluate(name, file)


@command(app, columns=("name", "method", "labels", "examples", "macro_f1", "trained"), connects=False)
def classifiers(workspace: "Workspace") -> object:
    """List the classifiers.

    Example: medgraph classifiers --json
    """
    return workspace.classifiers()
