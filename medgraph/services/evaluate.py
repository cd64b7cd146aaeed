"""`evaluate`: score a classifier on labelled documents, or an embedding model on hidden links."""

import numpy as np
from more_itertools import sliced

from medgraph.classify import labels
from medgraph.classify.corpus import Corpus
from medgraph.embed import evaluation, offline, training
from medgraph.embed.settings import Changes
from medgraph.errors import InputError, choose, listing
from medgraph.results import EvaluationReport, LinkScores, Rows
from medgraph.services import dataset, labelled_examples
from medgraph.services.arguments import Table
from medgraph.services.context import Context
from medgraph.services.export import training_graph
from medgraph.services.predictor import PAGE, Predictor


def classifier(context: Context, name: str, examples: Table) -> EvaluationReport:
    predictor = Predictor(context, name)
    model, known = predictor.classifier, predictor.classifier.task.labels
    entries = dataset.read_entries(examples)
    checked = labelled_examples.check(predictor.database, entries, model.vocabulary, predictor.headings, model.task)
    if unseen := sorted({label for given in checked.labels for label in given} - set(known)):
        checked.warn(f"Labels that training never saw count as errors: {listing(unseen)}. It saw {listing(known)}.")
    rows = np.array([model.examples.find(document) for document in checked.documents])
    probabilities = model.examples.held_out[:, rows]
    for page in sliced(np.flatnonzero(rows < 0).tolist(), PAGE):
        probabilities[:, page] = model.with_baseline(
            Corpus([checked.documents[row] for row in page], predictor.sources)
        )
    if both := [checked.entries[row].id for row in np.flatnonzero(rows >= 0)]:
        if (dropped := np.isnan(probabilities[0, :, 0])).all():
            raise InputError(f"Every document was also in training, so there is nothing to score: {listing(both)}.")
        fate = f"{dropped.sum():,} of them left out" if dropped.any() else "scored as when they were held out"
        checked.warn(f"Documents in both training and test ({len(both):,}, {fate}): {listing(both)}.")
    return {
        "name": name,
        **model.report(labels.truth_of(checked.labels, known + unseen), probabilities),
        "in_training": both,
        "unlabelled": checked.unlabelled,
        "not_found": checked.not_found,
        "warnings": checked.warnings,
    }


def links(context: Context, changes: Changes, split: str) -> Rows[LinkScores]:
    split, database = choose("split", split, ("dev", "test")), context.database()
    with context.writing():
        settings = changes.applied_to(context.runs.settings(database.marker()))
        with context.folder.scratch("export") as scratch:
            full = training_graph(database, settings, scratch).triples
            parts = evaluation.split(full)  # the same for every model and seed
            if not any(links.size for links in parts.test.values()):
                raise InputError(
                    f"The graph has {full.size:,} links, too few to hide 1% of a relation. Load more papers."
                )
            data = offline.encode_texts(parts.train, scratch, settings, context.folder.texts)
        return Rows(
            evaluation.evaluate(training.train(data, settings), full, parts.dev if split == "dev" else parts.test)
        )
