"""`fetch`: what to download from NLM. Everything is downloaded and checked before any of it is loaded."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from medgraph.errors import InputError
from medgraph.ingest.catalog import Catalog
from medgraph.ingest.nlm import Nlm
from medgraph.ingest.source import Source
from medgraph.ingest.staging import stage
from medgraph.progress import log

Absent = Callable[[list[str]], list[str]]  # of some PMIDs, those that are not loaded


def pmids_in(path: Path) -> list[str]:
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


def records(nlm: Nlm, pmids: list[str], folder: Path, follow: Absent | None) -> tuple[list[Path], list[str]]:
    """Files with these papers and, with `follow`, those that they cite; and the PMIDs that PubMed lacks."""
    wanted = sorted(set(pmids), key=int)
    found = nlm.records(wanted, folder)
    files, missing = found.files, [pmid for pmid in wanted if pmid not in found.found]
    if follow and (cited := follow(sorted(found.cited.difference(wanted), key=int))):
        more = nlm.records(cited, folder)
        files += more.files
        missing += [pmid for pmid in cited if pmid not in more.found]
    return files, missing


def release(
    nlm: Nlm,
    kind: str,
    names: list[str],
    folder: Path,
    loaded: Mapping[str, bool],
    first: int | None,
    last: int | None,
    alone: bool = False,
) -> list[Path]:
    """Download those of the `names` that are new. `loaded` says of each loaded name whether it is up to date."""
    if kind == "updatefiles" and names and not alone:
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
    return [nlm.release_file(kind, name, folder) for name in new]
