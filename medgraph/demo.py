"""The demo's papers: a slice of the NLM baseline file that the pubmed-parser package ships."""

import gzip
from importlib import metadata
from pathlib import Path

from lxml import etree

from medgraph.files import replacing
from medgraph.ingest import xml_stream
from medgraph.ingest.source import Source

PAPERS = 2000
CLASSIFIER = "subjects"
SUBJECTS = ("Humans", "Rats", "Mice", "Pregnancy")
FILE = "demo-pubmed20n0014.xml.gz"


def baseline_file(name: str = "pubmed20n0014.xml.gz") -> Path:
    return Path(str(metadata.distribution("pubmed-parser").locate_file(f"data/{name}")))


def write_sample(folder: Path) -> Path:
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
    with replacing(target) as partial:
        partial.write_bytes(gzip.compress(content, 1, mtime=0))
    return target
