"""Documents for a classifier: what a file says of each, completed from the graph."""

from collections.abc import Iterable, Sequence
from itertools import chain

from medgraph.classify.corpus import Document
from medgraph.classify.vocabulary import Term, Vocabulary
from medgraph.errors import some
from medgraph.graph import lookup
from medgraph.graph.database import Database, Row
from medgraph.identifiers import DOCUMENT, plain_name
from medgraph.ingest.documents import text_id
from medgraph.ingest.examples import Entry
from medgraph.ingest.identity import differ
from medgraph.parallel import in_threads
from medgraph.progress import log

_PAGE = 1000


def vocabulary(database: Database | None) -> Vocabulary:
    """All descriptors, and the supplementary records that papers use."""
    pages = database.run("vocabulary") if database else []
    return Vocabulary.of([Term(*term) for page in pages for term in page["terms"]])


def documents(
    database: Database | None, entries: Sequence[Entry], terms: Vocabulary, headings: bool
) -> list[Document | None]:
    """None for an entry that has no text and is no loaded paper. A file's text wins, and the graph's links."""
    held: dict[str, Row] = {}
    if database:
        keys = list(dict.fromkeys(key for entry in entries for key in entry.keys))
        pages = (keys[start : start + _PAGE] for start in range(0, len(keys), _PAGE))
        rows = chain.from_iterable(in_threads(lambda page: database.run("documents", ids=page), pages, 2))
        held = {row.pop("asked"): row for row in rows}

    clashing = []

    def document(entry: Entry) -> Document | None:
        works = [held[key] for key in entry.keys if key in held and _may_be(entry, key, held[key])]
        works.sort(key=lambda work: not work["loaded"])
        known = {name: value for name, value in works[0].items() if value} if works else {}
        text: Row = {name: entry.fields[name] for name in ("title", "abstract") if name in entry.fields}
        if not (known.pop("loaded", False) or text):
            return None
        if not works and entry.keys[0] in held:
            clashing.append(entry.id)
            known = {"key": DOCUMENT + text_id(text)}
        fields: Row = {"key": entry.keys[0]} | entry.fields | known | text
        fields.pop("doi", None)
        names = (terms.names[terms.rows[it]] if it in terms.rows else it for it in fields.get("headings", ()))
        fields["headings"] = sorted({name.lower() for name in names})
        fields["journal"] = plain_name(fields.get("journal", ""))
        return Document(**fields) if headings else Document(**fields).without_indexing()

    found = [document(entry) for entry in entries]
    if clashing:
        log.warning("In the graph these ids are other papers, so the rows are read on their own: %s.", some(clashing))
    return found


def _may_be(entry: Entry, key: str, work: Row) -> bool:
    """A PMID is the same everywhere, but any table may have an id 1."""
    if not key.startswith(DOCUMENT):
        return True
    other_pmid = entry.keys[0].isdigit() and work["key"].isdigit() and work["key"] != entry.keys[0]
    return not (other_pmid or differ(entry.fields, work))


def current_ids(database: Database | None, ids: Iterable[str]) -> dict[str, str]:
    """For those documents that have since got a PMID."""
    documents = [id for id in ids if id.startswith(DOCUMENT)]
    return dict(database.run("current_ids", ids=documents)[0]["pairs"]) if database and documents else {}


def paper_ids(database: Database, most: int | None = None, indexed: bool = False) -> list[str]:
    """Of all papers, or of `most` that are drawn evenly and are the same each time."""
    from medgraph.triples import hashes

    ids = sorted(id for page in database.run("paper_ids", indexed=indexed) for id in page["ids"])
    return ids if most is None or len(ids) <= most else sorted(ids[row] for row in hashes(ids).argsort()[:most])


def mesh_task(database: Database, terms: Sequence[str], most: int) -> list[Entry]:
    """Indexed papers, each labelled with those of the terms that it has, or has something under."""
    labelled: dict[str, list[str]] = {id: [] for id in paper_ids(database, most, indexed=True)}
    for term in (lookup.term(database, name) for name in terms):
        below = database.run("subtree", ui=term["ui"])[0]["uis"]
        for id in database.run("papers_with_terms", uis=below)[0]["ids"]:
            labelled.get(id, []).append(term["name"] or term["ui"])
    return [Entry(id, [id], labels=labels) for id, labels in labelled.items()]
