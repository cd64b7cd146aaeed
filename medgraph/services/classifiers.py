"""`classifiers`: their reports, and the labels that they were given one by one."""

from medgraph.results import ClassifierReport, Label, Rows
from medgraph.services.context import Context


def classifiers(context: Context) -> Rows[ClassifierReport]:
    return Rows(context.classifiers.descriptions())


def labels(context: Context, name: str) -> Rows[Label]:
    return Rows(Label(id=id, labels=labels) for id, labels in given_labels(context, name).items())


def given_labels(context: Context, name: str) -> dict[str, list[str]]:
    """By the id that each paper has now. The database is opened only for documents without a PMID."""

    def current_ids(ids: list[str]) -> dict[str, str]:
        if all(map(str.isdigit, ids)):
            return {}
        from medgraph.graph import lookup

        return lookup.current_ids(context.database_if_any(), ids)

    return context.classifiers.labels(name, current_ids)
