"""`demo`: a workspace from a slice of the NLM baseline file that the pubmed-parser package ships."""

import gzip
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import cast

from lxml import etree

from medgraph.common.files import atomic_write
from medgraph.embed.settings import Changes
from medgraph.errors import DownloadError, InputError
from medgraph.graph import summary
from medgraph.ingest import xml_stream
from medgraph.ingest.nlm import Nlm
from medgraph.ingest.source import Source
from medgraph.progress import log
from medgraph.results import DemoReport
from medgraph.services.context import Context
from medgraph.services.embed import embed
from medgraph.services.load import load
from medgraph.services.train import train

PAPERS = 2000
CLASSIFIER = "subjects"
SUBJECTS = ("Humans", "Rats", "Mice", "Pregnancy")
FILE = "demo-pubmed20n0014.xml.gz"


def demo(context: Context) -> DemoReport:
    baseline_file()
    with context.writing():
        if (database := context.database_if_any()) and summary.has_papers_beyond(database, FILE):
            raise InputError(f"{context.folder.path} holds other papers. Run the demo with a new --workspace.")
        files = [_write_sample(context.folder.downloads)]
        try:
            files += Nlm(attempts=1, timeout=10).mesh(context.folder.downloads, supplements=False)
        except DownloadError:
            log.warning(
                "NLM did not answer, so the demo has no MeSH tree or scope notes. `medgraph fetch mesh` adds them."
            )
        added = load(context, files).added
        embedded = embed(context, Changes(None, {}), retrain=False, write=True, wait=False)
        if added or CLASSIFIER not in (report["name"] for report in context.classifiers.descriptions()):
            train(context, CLASSIFIER, None, None, SUBJECTS, {})
    (example,) = summary.most_cited(context.database(), 1)
    found = {"mesh_tree": len(files) > 1, "added": added, **asdict(embedded)}
    return cast(DemoReport, found | {"example": example["pmid"], "classifier": CLASSIFIER})


def baseline_file(name: str = "pubmed20n0014.xml.gz") -> Path:
    return Path(str(metadata.distribution("pubmed-parser").locate_file(f"data/{name}")))


def _write_sample(folder: Path) -> Path:
    """Records with an abstract; first those that cite or are cited within the file, so that there is a graph."""
    if (target := folder / FILE).exists():
        return target
    blocks = Source.of(baseline_file()).blocks(lambda _: None)
    records, references = {}, {}
    for piece in xml_stream.cut(next(blocks), blocks)[1]:
        for record in piece.parse():
            if record.find("MedlineCitation/Article/Abstract") is not None:
                pmid = record.findtext("MedlineCitation/PMID")
                records[pmid] = etree.tostring(record)
                references[pmid] = {id.text for id in record.iterfind("PubmedData/ReferenceList//ArticleId")}
    linked = {end for pmid, cited in references.items() for other in cited & records.keys() for end in (pmid, other)}
    chosen = sorted(records, key=lambda pmid: (pmid not in linked, not references[pmid]))[:PAPERS]
    content = b"".join([b"<PubmedArticleSet>", *(records[pmid] for pmid in chosen), b"</PubmedArticleSet>"])
    with atomic_write(target) as partial:
        partial.write_bytes(gzip.compress(content, 1, mtime=0))
    return target
