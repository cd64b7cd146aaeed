"""Labels that are given one by one, and the papers to label next."""

from medgraph.common import arrays
from medgraph.embed.text.encoder import encoder_of
from medgraph.embed.text.fingerprint import is_unchanged
from medgraph.errors import InputError, choose
from medgraph.graph import lookup, summary
from medgraph.graph.database import Database
from medgraph.ingest import document_table
from medgraph.ingest.examples import Entry
from medgraph.results import Prediction, Rows
from medgraph.services import arguments, dataset
from medgraph.services.classifiers import given_labels
from medgraph.services.context import Context
from medgraph.services.predictor import Predictor

CANDIDATES = 1000  # papers that are classified in search of the next to label


def label(context: Context, name: str, papers: arguments.Ids, labels: arguments.Names | None, replace: bool) -> None:
    found = lookup.papers(context.database(), arguments.ids([papers]))
    new = None if labels is None else document_table.labels([labels] if isinstance(labels, str) else list(labels))
    with context.classifiers.locked():
        given = {} if replace else given_labels(context, name)
        for paper in found:
            if given.get(paper.key, new) != new:
                raise InputError(f"{paper.text[:80]!r} has been labelled meanwhile, and stays {given[paper.key]}.")
        context.classifiers.add_label(name, [paper.key for paper in found], new)


def next_to_label(context: Context, name: str, k: int, order: str | None) -> Rows[Prediction]:
    arguments.check_count(k)
    order = order and choose("order", order, ("likeliest", "uncertain"))
    predictor = Predictor(context, name)
    classifier, database = predictor.classifier, predictor.database
    if not database:
        return Rows()
    keys = classifier.examples.keys
    done = {*given_labels(context, name), *keys, *lookup.current_ids(database, keys).values()}
    entries = [
        entry for entry in _candidates(context, database, predictor, len(done) + CANDIDATES) if entry.id not in done
    ]
    rows = [row for page in predictor.predict(entries[:CANDIDATES], explain=False) for row in page.rows]

    def margin(row: Prediction) -> float:
        scores = sorted(row["scores"].values(), reverse=True)
        return min(abs(score - 0.5) for score in scores) if classifier.task.multilabel else scores[0] - scores[1]

    if classifier.sought is None or order == "uncertain":
        return Rows(sorted(rows, key=margin)[:k])
    return Rows(sorted(rows, key=classifier.priority, reverse=True)[:k])


def _candidates(context: Context, database: Database, predictor: Predictor, count: int) -> list[Entry]:
    """In a large graph, the papers whose text vectors are nearest to a Rocchio query for the sought label."""
    examples, sought, marker = predictor.classifier.examples, predictor.classifier.sought, database.marker()
    comparable = context.runs.current(marker) and is_unchanged(marker) and encoder_of(marker) is predictor.encoder
    if sought is None or not comparable or summary.paper_count(database) <= count:
        return dataset.papers(database, count)
    query = examples.vectors[examples.truth[:, sought]].mean(0) - examples.vectors.mean(0) / 2
    run = context.run()
    span = run.triples.span("paper")
    return [
        Entry(id, [id])
        for id in run.triples.keys_at(arrays.top_k(run.text_embedding[span] @ query, count) + span.start)
    ]
