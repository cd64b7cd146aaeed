"""`fetch`: download from NLM, and load. Everything is downloaded and checked before any of it is loaded."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from medgraph.common.identifiers import parse_pmid
from medgraph.errors import InputError, listing
from medgraph.graph import history, lookup
from medgraph.ingest.catalog import Catalog
from medgraph.ingest.nlm import Nlm
from medgraph.ingest.source import Source
from medgraph.ingest.staging import stage
from medgraph.progress import log
from medgraph.results import LoadReport
from medgraph.services.arguments import flatten
from medgraph.services.context import Context
from medgraph.services.load import load
from medgraph.services.table_files import as_files


def pubmed(context: Context, query: str, follow_citations: bool, max_papers: int) -> LoadReport:
    if not query.strip():
        raise InputError("The query is empty.")
    nlm = Nlm()
    found = nlm.search(query, max_papers)
    for warning in found.warnings:
        log.warning("%s", warning)
    report = _records(context, nlm, found.pmids, follow_citations)
    return replace(report, query_translation=found.translation, warnings=found.warnings)


def pmids(context: Context, given: object, follow_citations: bool) -> LoadReport:
    """Text on its own is a path, and text in a list a PMID."""
    named: list[object] = []
    for item in flatten([given]):
        if isinstance(item, int | float) or (isinstance(item, str) and item is not given):
            named.append(item)
        else:
            with as_files([item]) as (path,):
                named += _pmids_in(path)
    parsed = {name: parse_pmid(str(name)) for name in named}
    if wrong := [name for name, pmid in parsed.items() if not pmid]:
        raise InputError(f"Not PMIDs: {listing(wrong)}.")
    return _records(context, Nlm(), [pmid for pmid in parsed.values() if pmid], follow_citations)


def mesh(context: Context, supplements: bool) -> LoadReport:
    with context.folder.writing():
        return load(context, Nlm().mesh(context.folder.downloads, supplements))


def baseline(context: Context, first: int | None, last: int | None) -> LoadReport:
    return _release(context, "baseline", first, last, without_baseline=True)


def updates(context: Context, first: int | None, last: int | None, without_baseline: bool) -> LoadReport:
    return _release(context, "updatefiles", first, last, without_baseline)


def _pmids_in(path: Path) -> list[str]:
    """The PMIDs of a list, a table or an export."""
    with tempfile.TemporaryDirectory(prefix="medgraph-") as scratch:
        try:
            staged = stage([Source.of(path)], Path(scratch), keys_only=True)
        except InputError as error:
            raise InputError(f"{path}: {error}.") from error
        if staged.failed:
            raise InputError(f"{path}: {staged.failed[str(path)]}.")
        with Catalog(staged) as catalog:
            rows = catalog.batches("SELECT id FROM all_papers WHERE format <> 'deletion' UNION FROM all_mentions")
            pmids = [row["id"] for batch in rows for row in batch if row["id"].isdigit()]
    if not pmids:
        raise InputError(f"{path} has no PMIDs. A table needs a 'pmid' column; an 'id' is never read as a PMID.")
    return pmids


def _records(context: Context, nlm: Nlm, pmids: list[str], follow_citations: bool) -> LoadReport:
    wanted = sorted(set(pmids), key=int)
    with context.folder.writing():
        records = nlm.records(wanted, context.folder.downloads)
        if follow_citations:
            cited = sorted(records.cited.difference(wanted), key=int)
            if database := context.database_if_any():
                cited = lookup.absent_papers(database, cited)
            if cited:
                records.add(nlm.records(cited, context.folder.downloads))
            wanted += cited
        report = load(context, records.files)
        for file in records.files:
            file.unlink()
    return replace(report, not_found=[pmid for pmid in wanted if pmid not in records.found])


def _release(context: Context, kind: str, first: int | None, last: int | None, without_baseline: bool) -> LoadReport:
    nlm = Nlm()
    with context.folder.writing():
        database, names = context.database_if_any(), nlm.release(kind)
        if database and kind == "baseline":
            history.note_baseline(database, names[-1])
        new = _new_files(names, history.History.of(database).names, first, last, without_baseline)
        return load(context, [nlm.release_file(kind, name, context.folder.downloads) for name in new])


def _new_files(
    names: list[str], loaded: Mapping[str, bool], first: int | None, last: int | None, without_baseline: bool
) -> list[str]:
    """`loaded` says of each loaded name whether it is up to date."""
    if names and not without_baseline:
        year = names[0][:9]
        if not any(name.startswith(year) and name < names[0] for name in loaded):
            raise InputError(
                f"The updates build on the 20{year[6:8]} baseline, which is not loaded. Run `medgraph fetch baseline`, "
                "or add --without-baseline. To refresh a topic, run its `medgraph fetch pubmed` again."
            )
    chosen = [name for name in names if (first or 0) <= int(name[9:13]) <= (9999 if last is None else last)]
    if names and not chosen:
        raise InputError(f"No file is in that range; they run from {int(names[0][9:13])} to {int(names[-1][9:13])}.")
    new = [name for name in chosen if not loaded.get(name)]
    log.info("%d of %d files are new", len(new), len(chosen))
    return new
