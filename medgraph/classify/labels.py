"""From labels as people type them to a task, and a check for labels that leak from MeSH headings."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from medgraph.classify.corpus import LabelledCorpus, Task
from medgraph.common.arrays import Flags, Ints
from medgraph.errors import InputError, listing

MAX_LABELS = 500
_SAME = 0.95  # the F1 from which a label and a MeSH subtree are taken for one thing
_ENOUGH = 5  # examples, for that not to be chance
_FEW = 0.05  # of the labelled rows; fewer with several labels may be slips in a sheet with one label a row
_YES = {"1", "true", "yes", "y", "in", "include", "included", "relevant", "eligible", "positive", "keep", "accept"}
_NO = {"0", "false", "no", "n", "out", "exclude", "excluded", "irrelevant", "ineligible", "negative", "reject"}

Labels = list[str] | None  # of one document; None if nobody has labelled it


def casefolded(label: str) -> str:
    """The form in which labels are compared: without case, quotation marks or a closing full stop."""
    text = unicodedata.normalize("NFKC", label).casefold()
    return text.rstrip(".,:! ").strip("\"'\u201c\u201d\u2018\u2019") or text


def unify(lists: Sequence[Labels], known: Sequence[str] = ()) -> list[Labels]:
    """One spelling for each label: a known one, or else the plainest and most frequent.

    A comma divides labels only if each part also stands alone, since "Lymphoma, B-Cell" is one label.
    """
    counts = Counter(label for labels in lists for label in labels or ())
    ranked = [*sorted(counts, key=lambda label: (-len(label), counts[label], label)), *known]
    spellings = {casefolded(label): label for label in ranked}

    def parts(label: str) -> list[str]:
        pieces = [casefolded(piece.strip()) for piece in label.split(",")]
        whole = casefolded(label) in map(casefolded, known) or not all(piece in spellings for piece in pieces)
        return (
            [label if label in known else spellings[casefolded(label)]]
            if whole
            else [spellings[piece] for piece in pieces]
        )

    meanings = {label: parts(label) for label in counts}
    return [labels and sorted({part for label in labels for part in meanings[label]}) for labels in lists]


def fill_blanks(lists: Sequence[Labels], task: Task | None) -> list[Labels]:
    """Blank cells stay unlabelled, unless several labels can apply and nothing else says that none does.

    `task` is that of a classifier which is being scored.
    """
    used = {label for labels in lists for label in labels or ()}
    if (set(task.labels) if task else used - {"-1"}) == {"0", "1"}:  # as ASReview and scikit-learn mark unlabelled rows
        lists = [None if labels == ["-1"] else labels for labels in lists]
    if None not in lists or [] in lists:
        return list(lists)
    sizes = [len(labels) for labels in lists if labels]
    several = sum(size > 1 for size in sizes)
    if task is None and (len(used) == 1 or 0 < several < _FEW * len(sizes)):
        what = f"the label {used.pop()!r}" if len(used) == 1 else f"labels, {several} of them several,"
        raise InputError(
            f"Some rows have {what} and the rest are blank, which may mean 'none applies' or 'not read yet'. "
            "Give those that none applies to another label, or []. Rows that stay blank are then left out."
        )
    multilabel = task.multilabel if task else several > 0
    return [labels or [] for labels in lists] if multilabel else list(lists)


def sought(task: Task, counts: Ints) -> int | None:
    """Where there are two outcomes, the label that screening looks for: the one that means yes, or else the rarer."""
    if not (task.binary or len(counts) == 1):
        return None
    words = [casefolded(label) for label in task.labels]
    yes = [word in _YES or other in _NO for word, other in zip(words, words[::-1], strict=True)]
    return yes.index(True) if sum(yes) == 1 else len(counts) - 1 - int(counts[::-1].argmin())


def task_of(lists: Sequence[Sequence[str]]) -> Task:
    labels = sorted({label for given in lists for label in given})
    if not labels:
        raise InputError("No document has a label. Put them in a column named 'labels', with ';' between several.")
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"There are {len(labels):,} different labels, past the limit of {MAX_LABELS}: {listing(labels, 3)}."
        )
    if all(given == lists[0] for given in lists):
        raise InputError(
            f"There is only one class: every document is labelled {listing(map(repr, lists[0]))}. "
            "Add documents with another label, or with [] for none."
        )
    return Task(labels, multilabel=any(len(given) != 1 for given in lists))


def truth_of(lists: Sequence[Sequence[str]], labels: Sequence[str]) -> Flags:
    columns = {label: column for column, label in enumerate(labels)}
    truth = np.zeros((len(lists), len(labels)), bool)
    for row, given in enumerate(lists):
        truth[row, [columns[label] for label in given]] = True
    return truth


def mesh_source(examples: LabelledCorpus, tree_numbers: set[str]) -> str | None:
    """A sentence on why the labels seem to derive from the documents' own headings, if they do."""
    documents, vocabulary = examples.corpus.documents, examples.corpus.sources.vocabulary
    indexed = [row for row, document in enumerate(documents) if document.headings]
    if not indexed:
        return None
    labels, rows = examples.task.labels, vocabulary.rows
    for label in labels:
        if label.lower() in rows or label.upper() in rows or label.upper() in tree_numbers:
            return f"The label {label!r} is a MeSH term."
    headings = vocabulary.matrix(
        [[rows[heading] for heading in documents[row].headings if heading in rows] for row in indexed]
    )
    under, truth = (headings @ vocabulary.ancestors).sign(), examples.truth[indexed].astype(np.float32)
    for column in np.flatnonzero(np.minimum(truth.sum(0), (1 - truth).sum(0)) >= _ENOUGH):
        y = truth[:, column]
        both, sizes, count = under.T @ y, under.sum(0), y.sum()
        wrong = sizes + count - 2 * both
        # F1 on the rarer side: "excluded" and "Humans" are both nearly everywhere, which says nothing.
        agreement = 1 - wrong / np.maximum(np.minimum(sizes + count, 2 * len(y) - sizes - count), 1)
        if len(agreement) and agreement.max() >= _SAME:
            return f"The label {labels[column]!r} follows the heading {vocabulary.names[agreement.argmax()]!r}."
    return None
