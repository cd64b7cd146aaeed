"""Documents for a classifier: what a file says of each, completed from the graph."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import cast

from medgraph.classify.corpus import Document, Sources
from medgraph.classify.vocabulary import Term, Vocabulary
from medgraph.common.arrays import Floats
from medgraph.common.identifiers import DOCUMENT, parse_pmid, plain_name
from medgraph.common.triples import hashes
from medgraph.embed.text.cache import TextCache
from medgraph.embed.text.encoder import Encoder, encoder_of
from medgraph.errors import listing
from medgraph.graph import documents as graph
from medgraph.graph import lookup
from medgraph.graph.database import Database
from medgraph.ingest import examples
from medgraph.ingest.document_table import text_id
from medgraph.ingest.examples import Entry
from medgraph.ingest.identity import differ
from medgraph.progress import log
from medgraph.results import AnyRow, Row
from medgraph.services.arguments import Table, flatten
from medgraph.services.context import Context
from medgraph.storage.folder import WorkspaceFolder

_CACHE_FROM = 100  # texts; fewer are quicker to encode again than to keep in a file of their own


def read_entries(table: Table | None, keep_rows: bool = False) -> list[Entry]:
    if isinstance(table, str | os.PathLike):
        return examples.read(Path(table).expanduser(), keep_rows)
    return examples.from_rows(() if table is None else cast(Iterable[AnyRow], table), keep_rows)


def named_entries(arguments: Iterable[object]) -> tuple[list[Entry], list[Path]]:
    """Of ids, files, tables and single rows, in their order; and the files among them."""
    entries, files = [], []
    for item in flatten(arguments):
        if _is_file(item):
            files.append(Path(item).expanduser())
            entries += read_entries(files[-1], keep_rows=True)
        elif isinstance(item, str | int | float):
            entries.append(Entry.named(item if isinstance(item, str | int) else str(item)))
        else:
            entries += read_entries([item] if isinstance(item, Mapping) else item, keep_rows=True)
    return entries, files


def _is_file(item: object) -> bool:
    if not isinstance(item, str) or parse_pmid(item):
        return isinstance(item, os.PathLike)
    return os.path.exists(Path(item).expanduser() if item.startswith("~/") else item)  # noqa: PTH110


def vocabulary(context: Context) -> Vocabulary:
    database = context.database_if_any()

    def read() -> Vocabulary:
        return Vocabulary.of([Term(*term) for term in graph.vocabulary(database)] if database else [])

    return context.cached("vocabulary", database and database.marker().get("revision"), read)


def sources(
    folder: WorkspaceFolder, database: Database | None, terms: Vocabulary, encoder: Encoder, cache: bool
) -> Sources:
    def encode(texts: Sequence[str], model: Encoder = encoder) -> Floats:
        keep = (cache or len(texts) >= _CACHE_FROM) and not folder.is_read_only
        return TextCache(folder.texts, model).encode(texts, keep)

    def term_texts(uis: list[str]) -> list[str]:
        held = graph.term_texts(database, uis) if database else {}
        return [held.get(ui, terms.names[terms.rows[ui]]) for ui in uis]

    return Sources(terms, encode, lambda run, texts: encode(texts, encoder_of(run.encoding)), term_texts)


def documents(
    database: Database | None, entries: Sequence[Entry], terms: Vocabulary, headings: bool
) -> list[Document | None]:
    """None for an entry that has no text and is no loaded paper. A file's text wins, and the graph's links."""
    held, clashing = _held(database, entries), []

    def document(entry: Entry) -> Document | None:
        work = _work_of(entry, held)
        known: Row = {name: value for name, value in work.items() if value} if work else {}
        text: Row = {name: entry.fields[name] for name in ("title", "abstract") if name in entry.fields}
        if not (known.pop("loaded", False) or text):
            return None
        if not work and entry.keys[0] in held:
            clashing.append(entry.id)
            known = {"key": DOCUMENT + text_id(text)}
        fields: Row = {"key": entry.keys[0]} | entry.fields | known | text
        fields.pop("doi", None)
        names = (terms.names[terms.rows[name]] if name in terms.rows else name for name in fields.get("headings", ()))
        fields["headings"] = sorted({name.lower() for name in names})
        fields["journal"] = plain_name(fields.get("journal", ""))
        return Document(**fields) if headings else Document(**fields).without_indexing()

    found = [document(entry) for entry in entries]
    if clashing:
        log.warning(
            "In the graph these ids are other papers, so the rows are read on their own: %s.", listing(clashing)
        )
    return found


def loaded_ids(database: Database, entries: Sequence[Entry]) -> list[str | None]:
    """The loaded paper that each entry is, if any."""
    held = _held(database, entries)
    return [work["key"] if (work := _work_of(entry, held)) and work["loaded"] else None for entry in entries]


def _held(database: Database | None, entries: Sequence[Entry]) -> dict[str, graph.Work]:
    return (
        graph.works(database, list(dict.fromkeys(key for entry in entries for key in entry.keys))) if database else {}
    )


def _work_of(entry: Entry, held: dict[str, graph.Work]) -> graph.Work | None:
    works = (held[key] for key in entry.keys if key in held and _may_be(entry, key, held[key]))
    return min(works, key=lambda work: not work["loaded"], default=None)


def _may_be(entry: Entry, key: str, work: graph.Work) -> bool:
    """A PMID is the same everywhere, but any table may have an id 1."""
    if not key.startswith(DOCUMENT):
        return True
    other_pmid = entry.keys[0].isdigit() and work["key"].isdigit() and work["key"] != entry.keys[0]
    return not (other_pmid or differ(entry.fields, work))


def papers(database: Database, limit: int | None = None, indexed_only: bool = False) -> list[Entry]:
    """All papers, or a sample of `limit` that is the same each time."""
    ids = graph.paper_ids(database, indexed_only)
    if limit is not None and len(ids) > limit:
        ids = sorted(ids[row] for row in hashes(ids).argsort()[:limit])
    return [Entry(id, [id]) for id in ids]


def labelled_by_mesh(database: Database, terms: Sequence[str], limit: int) -> list[Entry]:
    """Indexed papers, each labelled with those of the terms that it has, or has something under."""
    labelled: dict[str, list[str]] = {entry.keys[0]: [] for entry in papers(database, limit, indexed_only=True)}
    for term in (lookup.term(database, name) for name in terms):
        for id in graph.indexed_with(database, lookup.subtree(database, term.key)):
            labelled.get(id, []).append(term.name or term.key)
    return [Entry(id, [id], labels=labels) for id, labels in labelled.items()]
