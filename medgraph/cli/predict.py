"""`medgraph predict`."""

from typing import Annotated, Any

from typer import Argument, Option

from medgraph import Workspace
from medgraph.cli.commands import command, root
from medgraph.cli.output import show
from medgraph.errors import InputError


def _show_predictions(result: Any) -> None:
    def line(row: dict[str, Any]) -> dict[str, Any]:
        best = sorted(row["scores"], key=lambda label: -row["scores"][label])[:3]
        shown = {
            "id": row["id"],
            "labels": row["labels"],
            "scores": [f"{label} {row['scores'][label]:.2f}" for label in best],
        }
        if "not_scored" in row:
            shown["scores"] = row["not_scored"]
        if "evidence" in row:
            shown["evidence"] = [item["name"] for item in row["evidence"]]
            shown["neighbours"] = [f"{item['id']} ({', '.join(item['labels'])})" for item in row["neighbours"]]
        return shown | {"title": row["title"]}

    show(result if isinstance(result, dict) else [line(row) for row in result])


@command(root, Workspace.predict, omit=["papers"], printer=_show_predictions)
def predict(
    workspace: Workspace,
    name: Annotated[str, Argument(metavar="NAME")],
    documents: Annotated[list[str] | None, Argument(metavar="[FILE-or-PMID]...")] = None,
    every: Annotated[bool, Option("--all", help="Every paper of the graph, best first.")] = False,
    **options: Any,
) -> object:
    """Example: medgraph predict screening --all --write --csv ranked.csv"""
    if not every:
        return workspace.predict(name, *(documents or ()), **options)
    if documents or "text" in options:
        raise InputError("--all classifies the graph's papers, and takes no others.")
    if options["write"] or "csv" in options:
        return workspace.save_predictions(name, **options)
    return list(workspace.predict_all(name, options["explain"], ranked=True))
