"""Labels as people type them, made into a task; and whether they were made from MeSH headings."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from medgraph.arrays import Flags
from medgraph.classify.corpus import Labelled, Task
from medgraph.errors import InputError, some

MAX_LABELS = 500
_SAME = 0.95  # the F1 from which a label and a MeSH subtree are taken for one thing
_ENOUGH = 5  # examples, for that not to be chance


def unify(lists: Sequence[Sequence[str]], known: Sequence[str] = ()) -> list[list[str]]:
    """One spelling for each label: a known one, or else the most frequent.

    A comma divides labels only if each part also stands alone, since "Lymphoma, B-Cell" is one label.
    """
    counts = Counter(label for own in lists for label in own)
    ranked = [*sorted(counts, key=lambda label: (counts[label], label)), *known]
    spellings = {label.casefold(): label for label in ranked}

    def parts(label: str) -> list[str]:
        pieces = [piece.strip().casefold() for piece in label.split(",")]
        whole = label.casefold() in map(str.casefold, known) or not all(piece in spellings for piece in pieces)
        return [spellings[label.casefold()]] if whole else [spellings[piece] for piece in pieces]

    meanings = {label: parts(label) for label in counts}
    return [sorted({part for label in own for part in meanings[label]}) for own in lists]


def task_of(lists: Sequence[Sequence[str]]) -> Task:
    labels = sorted({label for own in lists for label in own})
    if not labels:
        raise InputError("No document has a label. Put them in a column named 'labels', with ';' between several.")
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"There are {len(labels):,} different labels, past the limit of {MAX_LABELS}: {some(labels, 3)}."
        )
    if all(own == lists[0] for own in lists):
        raise InputError(
            f"There is only one class: every document is labelled {some(map(repr, lists[0]))}. "
            "Add documents with another label, or with none."
        )
    return Task(labels, multilabel=any(len(own) != 1 for own in lists))


def truth_of(lists: Sequence[Sequence[str]], labels: Sequence[str]) -> Flags:
    columns = {label: column for column, label in enumerate(labels)}
    truth = np.zeros((len(lists), len(labels)), bool)
    for row, own in enumerate(lists):
        truth[row, [columns[label] for label in own]] = True
    return truth


def mesh_source(examples: Labelled, tree_numbers: set[str]) -> str | None:
    """A sentence on why the labels seem to derive from the documents' own headings, if they do."""
    documents, vocabulary = examples.corpus.documents, examples.corpus.sources.vocabulary
    indexed = [row for row, document in enumerate(documents) if document.headings]
    if not indexed:
        return None
    labels, rows = examples.task.labels, vocabulary.rows
    for label in labels:
        if label.lower() in rows or label.upper() in rows or label.upper() in tree_numbers:
            return f"The label {label!r} is a MeSH term."
    headings = vocabulary.matrix([[rows[it] for it in documents[row].headings if it in rows] for row in indexed])
    under, truth = (headings @ vocabulary.ancestors).sign(), examples.truth[indexed].astype(np.float32)
    for column in np.flatnonzero(np.minimum(truth.sum(0), (1 - truth).sum(0)) >= _ENOUGH):
        own = truth[:, column]
        both, sizes, count = under.T @ own, under.sum(0), own.sum()
        wrong = sizes + count - 2 * both
        # F1 on the rarer side: "excluded" and "Humans" are both nearly everywhere, which says nothing.
        agreement = 1 - wrong / np.maximum(np.minimum(sizes + count, 2 * len(own) - sizes - count), 1)
        if len(agreement) and agreement.max() >= _SAME:
            return f"The label {labels[column]!r} follows the heading {vocabulary.names[agreement.argmax()]!r}."
    return None
