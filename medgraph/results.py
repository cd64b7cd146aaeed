"""What the methods of `Workspace` return. Rows are plain dictionaries, and these types name their keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, TypeVar

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]  # whose keys are not known beforehand
AnyRow = Mapping[str, Any]  # a Row, or a row of any type here
RowT = TypeVar("RowT", bound=AnyRow)

SCORE = "score "  # before a label, in the header of a table of predictions


class Rows(list[RowT]):
    """A list of rows."""

    def to_pandas(self) -> "pd.DataFrame":
        """The rows as a DataFrame. A prediction's scores get a column each, named `score LABEL`."""
        import pandas as pd

        return pd.DataFrame([_with_score_columns(row) for row in self])


class QueryRows(Rows[Row]):
    """The rows of a query, with its `columns`, Neo4j's `warnings`, and whether `max_rows` has `truncated` them."""

    columns: list[str]
    truncated: bool = False
    warnings: Sequence[str] = ()

    def to_pandas(self) -> "pd.DataFrame":
        """The rows as a DataFrame, which has the columns even if there are no rows."""
        import pandas as pd

        return pd.DataFrame(self, columns=self.columns)


def _with_score_columns(row: AnyRow) -> Row:
    cells = dict(row)
    scores = cells.pop("scores", {})
    return cells | {SCORE + label: score for label, score in scores.items()}


@dataclass
class LoadReport:
    """`papers`, `deletions` and `terms` count the distinct ones read; the rest, what became of them."""

    files: int = 0
    papers: int = 0
    deletions: int = 0
    terms: int = 0
    added: int = 0
    revised: int = 0
    deleted: int = 0
    unchanged: int = 0
    terms_added: int = 0
    terms_revised: int = 0
    terms_retired: int = 0
    unresolved_terms: int = 0  # names of headings and substances that match no loaded MeSH term
    files_already_loaded: int = 0
    columns: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # "used" and "ignored", by a table's path
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    not_found: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # cause, by path
    query_translation: str | None = None  # how PubMed read the query of a fetch
    warnings: list[str] = field(default_factory=list)  # what PubMed left out of it


@dataclass(frozen=True)
class EmbedReport:
    """`action` is trained, refreshed, resumed, saved, imported or none. `placed` and `written` count nodes."""

    action: str
    run: str
    model: str
    dimension: int
    papers: int
    placed: int  # got a new vector
    written: int  # to the graph
    folder: str


class PaperCard(TypedDict):
    """`id` is the PMID as text, or `doc:` and a table's key."""

    id: str
    pmid: int | None
    title: str | None
    year: int | None
    journal: str | None
    retracted: bool


class ListedPaper(PaperCard):
    """`loaded` is false for a work that is only cited. `citations` counts its loaded citers."""

    loaded: bool
    citations: int


class Paper(ListedPaper):
    abstract: str | None
    doi: str | None
    authors: list[str]
    last_names: list[str | None]


class Term(TypedDict):
    ui: str
    name: str | None


class Heading(Term):
    major: bool | None
    qualifiers: list[str]


class PaperPage(Paper):
    publication_types: list[str]
    keywords: list[str]
    embedded: bool
    nlm_id: str | None
    headings: list[Heading]
    concepts: list[Term]
    reference_count: int
    references: list[ListedPaper]
    citers: list[ListedPaper]


class SearchHit(PaperCard):
    """`found_by` has "words", "meaning" or both."""

    score: float
    found_by: list[str]


class SimilarPaper(PaperCard):
    shared_references: int
    shared_citers: int
    shared_authors: list[str]
    shared_terms: list[str]
    score: float
    reasons: list[str]


class SimilarTerm(Term):
    shared_papers: int
    score: float
    reasons: list[str]


class Suggestion(TypedDict):
    """A missing link from the paper `id` to `target`: a PMID, a document id, a MeSH UI or an NLM id."""

    id: str
    pmid: int | None
    target: str | int
    name: str | None
    score: float


class Mention(Term):
    """`start` and `end` are positions in the text."""

    start: int
    end: int


class YearCount(TypedDict):
    year: int
    papers: int


class TermCount(Term):
    papers: int


class NameCount(TypedDict):
    name: str
    papers: int


class JournalCount(NameCount):
    nlm_id: str


class NameMatch(NameCount):
    """`key` is what `term`, `author` or `journal` takes."""

    key: str


class CitedPaper(TypedDict):
    id: str
    pmid: int | None
    year: int | None
    title: str | None
    citations: int


class Overview(TypedDict):
    years: list[YearCount]
    top_terms: list[TermCount]
    top_journals: list[JournalCount]


class PaperList(TypedDict):
    """One page of `papers`. The `terms` and `authors` are counted on the newest 1,000."""

    paper_count: int
    years: list[YearCount]
    papers: list[ListedPaper]
    terms: list[TermCount]
    authors: list[NameCount]


class TermPage(Term, PaperList):
    """`paths` has the ancestors of each tree number."""

    scope_note: str | None
    supplement: bool
    entry_terms: list[str]
    tree_numbers: list[str]
    mapped_to: list[Term]
    narrower: list[TermCount]
    paths: list[list[Term]]


class AuthorPage(PaperList):
    name: str
    orcid: NotRequired[str]


class JournalPage(PaperList):
    name: str
    nlm_id: str
    abbreviation: NotRequired[str]


class NeighbourNode(TypedDict):
    """`kind` is this paper, reference, citer, author, journal or term."""

    key: str
    name: str
    year: int | None
    kind: str


class Neighbourhood(TypedDict):
    """`links` are pairs of positions in `nodes`."""

    nodes: list[NeighbourNode]
    links: list[list[int]]
    hidden: int


class MapPoint(PaperCard):
    x: float
    y: float
    cluster: str


class PaperMap(TypedDict):
    papers: list[MapPoint]
    total: int


class Evidence(TypedDict):
    kind: str
    name: str
    weight: float


class NearExample(TypedDict):
    """`relation` is similar text, reference or citer."""

    id: str
    title: str
    labels: list[str]
    cosine: float
    relation: str


class Scored(TypedDict):
    """`labels` are those given, likeliest first, and `scores` the probability of every label."""

    labels: list[str]
    scores: dict[str, float]
    evidence: NotRequired[list[Evidence]]
    neighbours: NotRequired[list[NearExample]]


class Prediction(Scored):
    """`id` is as it was given. A table's row has its own `columns`, and `not_scored` says why it has no scores."""

    id: str | int
    pmid: int | None
    title: str | None
    untitled: NotRequired[bool]
    not_scored: NotRequired[str]
    columns: NotRequired[Row]


class PredictionCounts(TypedDict):
    papers: int
    labels: dict[str, int]


class Label(TypedDict):
    id: str
    labels: list[str]


class ClassScores(TypedDict):
    label: str
    support: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None
    hits: int
    false_alarms: int
    misses: int


class CalibrationBin(TypedDict):
    probability: float | None
    share_right: float | None
    cases: int


class RecallPoint(TypedDict):
    recall: float
    papers_read: int
    share_read: float | None


class Metrics(TypedDict):
    """`intervals`, `text_only` and `gain_intervals` have an entry for each of the scores."""

    documents: int
    accuracy: float
    micro_f1: float
    macro_f1: float
    average_precision: NotRequired[float]
    intervals: dict[str, list[float | None]]
    text_only: dict[str, float | None]
    gain_intervals: dict[str, list[float | None]]
    calibration_error: float
    calibration: list[CalibrationBin]
    classes: list[ClassScores]
    confusion: NotRequired[dict[str, dict[str, int]]]
    sought: NotRequired[str]
    screening: NotRequired[list[RecallPoint]]


class Report(Metrics):
    name: str
    unlabelled: int
    not_found: list[str | int]
    warnings: list[str]


class EvaluationReport(Report):
    in_training: list[str | int]


class ClassifierReport(Report):
    """How a classifier was trained, and its scores on held-out examples."""

    method: str
    labels: list[str]
    multilabel: bool
    examples: int
    files: list[str]
    trained: str
    seconds: float
    encoder: str
    pooling: str
    encoder_id: str
    prompts: list[str]
    inputs: list[str] | None
    embedding_run: str | None
    entity_folder: str | None
    headings: bool
    mesh: list[str]
    threshold: float | None
    sources: dict[str, float]
    scored_on: str
    format: int
    model: str


LinkScores = TypedDict(
    "LinkScores",
    {
        "relation": str,
        "method": str,
        "links": int,
        "map@30": float,
        "mrr": float,
        "hits@1": float,
        "hits@3": float,
        "hits@10": float,
    },
)


class TriplesExport(TypedDict):
    folder: str
    nodes: int
    triples: int


class VectorsExport(TypedDict):
    folder: str
    nodes: int
    run: str
    dimension: int


class Status(TypedDict, total=False):
    """`server` is none, stopped, running or external; the keys after it need a server that is up."""

    workspace: str
    server: str
    uri: str
    username: str
    password_file: str
    papers: int
    cited_only: int
    authors: int
    journals: int
    descriptors: int
    supplements: int
    citations: int
    headings: int
    embedding_run: str | None
    vectors: str
    problem: str
    papers_to_embed: int
    model: str
    encoder: str
    dimension: int


class Backup(TypedDict):
    file: str
    bytes: int
    graph: bool


class Restored(TypedDict):
    workspace: str
    bytes: int
    graph: bool


class RemovedPapers(TypedDict):
    """`still_cited` counts those that stay as bare works."""

    removed: int
    still_cited: int
    labels_taken_back: int


class RemovedClassifier(TypedDict):
    """How many `labels` given one by one, and papers' `predictions`, went with it."""

    name: str
    labels: int
    predictions: int


class DemoReport(TypedDict):
    """With the fields of EmbedReport. `example` is a PMID to try."""

    mesh_tree: bool
    added: int
    action: str
    run: str
    model: str
    dimension: int
    papers: int
    placed: int
    written: int
    folder: str
    example: int | None
    classifier: str
