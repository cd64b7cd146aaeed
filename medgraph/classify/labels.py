"""Labels as people type them, made into a task; and whether they were made from MeSH headings."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from medgraph.arrays import Flags, Ints
from medgraph.classify.corpus import Labelled, Task
from medgraph.errors import InputError, some

MAX_LABELS = 500
_SAME = 0.95  # the F1 from which a label and a MeSH subtree are taken for one thing
_ENOUGH = 5  # examples, for that not to be chance
_FEW = 0.05  # of the labelled rows; fewer with several labels may be slips in a sheet with one label a row
_YES = {"1", "true", "yes", "y", "in", "include", "included", "relevant", "eligible", "positive", "keep", "accept"}
_NO = {"0", "false", "no", "n", "out", "exclude", "excluded", "irrelevant", "ineligible", "negative", "reject"}

Labels = list[str] | None  # of one document; None if nobody has labelled it


def folded(label: str) -> str:
    """The form in which labels are compared: without case, quotation marks or a closing full stop."""
    text = unicodedata.normalize("NFKC", label).casefold()
    return text.rstrip(".,:! ").strip("\"'\u201c\u201d\u2018\u2019") or text


def unify(lists: Sequence[Labels], known: Sequence[str] = ()) -> list[Labels]:
    """One spelling for each label: a known one, or else the plainest and most frequent.

    A comma divides labels only if each part also stands alone, since "Lymphoma, B-Cell" is one label.
    """
    counts = Counter(label for own in lists for label in own or ())
    ranked = [*sorted(counts, key=lambda label: (-len(label), counts[label], label)), *known]
    spellings = {folded(label): label for label in ranked}

    def parts(label: str) -> list[str]:
        pieces = [folded(piece.strip()) for piece in label.split(",")]
        whole = folded(label) in map(folded, known) or not all(piece in spellings for piece in pieces)
        return [label if label in known else spellings[folded(label)]] if whole else [spellings[it] for it in pieces]

    meanings = {label: parts(label) for label in counts}
    return [own and sorted({part for label in own for part in meanings[label]}) for own in lists]


def fill_blanks(lists: Sequence[Labels], task: Task | None) -> list[Labels]:
    """Blank cells stay unlabelled, unless several labels can apply and nothing else says that none does.

    `task` is that of a classifier which is being scored.
    """
    used = {label for own in lists for label in own or ()}
    if (set(task.labels) if task else used - {"-1"}) == {"0", "1"}:  # as ASReview and scikit-learn mark unlabelled rows
        lists = [None if own == ["-1"] else own for own in lists]
    if None not in lists or [] in lists:
        return list(lists)
    sizes = [len(own) for own in lists if own]
    several = sum(size > 1 for size in sizes)
    if task is None and (len(used) == 1 or 0 < several < _FEW * len(sizes)):
        what = f"the label {used.pop()!r}" if len(used) == 1 else f"labels, {several} of them several,"
        raise InputError(
            f"Some rows have {what} and the rest are blank, which may mean 'none applies' or 'not read yet'. "
            "Give those that none applies to another label, or []. Rows that stay blank are then left out."
        )
    multilabel = task.multilabel if task else several > 0
    return [own or [] for own in lists] if multilabel else list(lists)


def sought(task: Task, counts: Ints) -> int | None:
    """Where there are two outcomes, the label that screening looks for: the one that means yes, or else the rarer."""
    if not (task.mirrored or len(counts) == 1):
        return None
    words = [folded(label) for label in task.labels]
    yes = [word in _YES or other in _NO for word, other in zip(words, words[::-1], strict=True)]
    return yes.index(True) if sum(yes) == 1 else len(counts) - 1 - int(counts[::-1].argmin())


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
            "Add documents with another label, or with [] for none."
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
