"""Invented records in NLM's formats, and ways to look at what became of them."""

import gzip
import json
import random
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from medgraph.ingest import readers
from medgraph.ingest.source import Source

# UI: name, tree numbers, entry terms. Stroke lies in two branches, and Lacunar under one of them alone.
MESH = {
    "D000001": ("Nervous System Diseases", ["C10"], []),
    "D000002": ("Dementia", ["C10.100"], ["Senility"]),
    "D000003": ("Alzheimer Disease", ["C10.100.050"], ["Disease, Alzheimer"]),
    "D000004": ("Vascular Diseases", ["C14"], []),
    "D000005": ("Stroke", ["C10.200", "C14.300"], []),
    "D000006": ("Stroke, Lacunar", ["C10.200.010"], []),
    "D000007": ("Malaria", ["C01"], []),
    "D000008": ("Insulin", ["D06"], []),
    "D000000009": ("Diabetes Mellitus", ["C18"], []),
    "D000010": ("Tuberculosis", ["C011"], []),
}
ODD = "=1+1 <b>bold</b> <img src=x onerror=alert(1)> **stars** [a](http://b.invalid) $x$ :smile: a -> b &amp; `c`"


def article(
    pmid,
    title="A title.",
    abstract=None,
    authors=(),
    mesh=(),
    references=(),
    year=2001,
    journal=("J1", "Journal of tests", "J Test"),
    version=1,
    revised="2020-01-01",
    types=("Journal Article",),
    inside="",
    citation="",
    data="",
):
    """`title` and the last three are XML. An author is `Fore Last`, or XML. A star makes a heading major."""
    people = "".join(
        name
        if name.startswith("<")
        else "<Author><LastName>{2}</LastName><ForeName>{0}</ForeName></Author>".format(*escape(name).rpartition(" "))
        for name in authors
    )
    headings = "".join(
        f'<MeshHeading><DescriptorName UI="{ui.strip("*")}" MajorTopicYN="{"NY"["*" in ui]}">'
        f"{MESH[ui.strip('*')][0]}</DescriptorName></MeshHeading>"
        for ui in mesh
    )
    date = year if str(year).startswith("<") else f"<Year>{year}</Year>"
    return (
        f'<PubmedArticle><MedlineCitation IndexingMethod="Automated"><PMID Version="{version}">{pmid}</PMID>'
        + "<DateRevised><Year>{}</Year><Month>{}</Month><Day>{}</Day></DateRevised>".format(*revised.split("-"))
        + f"<Article><Journal><JournalIssue><PubDate>{date}</PubDate></JournalIssue><Title>{journal[1]}</Title>"
        + f"</Journal><ArticleTitle>{title}</ArticleTitle>"
        + (f"<Abstract><AbstractText>{escape(abstract)}</AbstractText></Abstract>" if abstract else "")
        + f"<AuthorList>{people}</AuthorList><PublicationTypeList>"
        + "".join(f"<PublicationType>{name}</PublicationType>" for name in types)
        + f"</PublicationTypeList>{inside}</Article><MedlineJournalInfo><MedlineTA>{journal[2]}</MedlineTA>"
        + f"<NlmUniqueID>{journal[0]}</NlmUniqueID></MedlineJournalInfo>"
        + f"<MeshHeadingList>{headings}</MeshHeadingList>{citation}</MedlineCitation>"
        + f"<PubmedData>{data}<ReferenceList>{''.join(map(reference, references))}</ReferenceList></PubmedData>"
        + "</PubmedArticle>\n"
    )


def reference(pmid):
    return f'<Reference><ArticleIdList><ArticleId IdType="pubmed">{pmid}</ArticleId></ArticleIdList></Reference>'


def grants(*lists):
    """For `article`'s `inside`. Each is a number, an acronym, an agency and a country, any of which may be empty."""
    tags = ("GrantID", "Acronym", "Agency", "Country")
    each = ("".join(f"<{tag}>{text}</{tag}>" for tag, text in zip(tags, parts, strict=True) if text) for parts in lists)
    return f"<GrantList>{''.join(f'<Grant>{grant}</Grant>' for grant in each)}</GrantList>"


def deletion(*pmids, version=1):
    return "<DeleteCitation>" + "".join(f'<PMID Version="{version}">{p}</PMID>' for p in pmids) + "</DeleteCitation>"


def article_set(*records):
    return f'<?xml version="1.0"?>\n<PubmedArticleSet>\n{"".join(records)}</PubmedArticleSet>\n'


def descriptor_set(mesh=MESH):
    records = "".join(
        f"<DescriptorRecord><DescriptorUI>{ui}</DescriptorUI><DescriptorName><String>{name}</String></DescriptorName>"
        f"<TreeNumberList>{''.join(f'<TreeNumber>{tree}</TreeNumber>' for tree in trees)}</TreeNumberList>"
        f'<ConceptList><Concept PreferredConceptYN="Y"><ScopeNote>About {name.lower()}.\n </ScopeNote><TermList>'
        f"{''.join(f'<Term><String>{term}</String></Term>' for term in [name, *terms])}"
        "</TermList></Concept></ConceptList></DescriptorRecord>"
        for ui, (name, trees, terms) in mesh.items()
    )
    return f"<DescriptorRecordSet>{records}</DescriptorRecordSet>"


def supplement_set(mapped="*D000008"):
    return (
        "<SupplementalRecordSet><SupplementalRecord><SupplementalRecordUI>C000001</SupplementalRecordUI>"
        "<SupplementalRecordName><String>insulin zeta</String></SupplementalRecordName><Note>An analogue.</Note>"
        f"<HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo><DescriptorUI>{mapped}</DescriptorUI>"
        f"<DescriptorName><String>{MESH[mapped.strip('*')][0]}</String></DescriptorName></DescriptorReferredTo>"
        "</HeadingMappedTo></HeadingMappedToList></SupplementalRecord></SupplementalRecordSet>"
    )


TOPICS = [
    ("D000003", "amyloid plaques tau tangles memory decline dementia hippocampus cognition neurons"),
    ("D000007", "plasmodium mosquito parasite bednets artemisinin fever anopheles sporozoite africa"),
    ("D000000009", "insulin glucose pancreas metformin obesity glycaemic islets diabetic sugar"),
]


def topic_article(pmid):
    """Paper number n is about topic n % 3, and cites earlier papers of that topic."""
    lots, topic = random.Random(pmid), pmid % 3
    ui, words = TOPICS[topic]
    earlier = range(topic or 3, pmid, 3)
    return article(
        pmid,
        title=f"Study {pmid} of {' '.join(lots.sample(words.split(), 3))}.",
        abstract=" ".join(lots.choices(words.split(), k=12)),
        authors=[f"Ada Topic{topic}x{number}" for number in lots.sample(range(8), 2)],
        mesh=[f"*{ui}", *(["D000005"] if pmid % 2 else [])],
        references=[*lots.sample(earlier, min(len(earlier), 5)), 9000 + topic * 10 + lots.randrange(10)],
        year=1990 + pmid // 5,
        journal=(f"J{topic}", f"Journal {topic}", f"J {topic}"),
        types=["Review"] if pmid % 10 == 0 else ["Journal Article"],
    )


def write(folder, name, content):
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content.encode() if isinstance(content, str) else content
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return path


def read(path, table="papers"):
    parsed = [job() for job in readers.jobs(Source.of(path))]
    return [row for part in parsed if table in part.tables for row in part.tables[table].to_pylist()]


def dump(workspace, vectors=None):
    """The whole graph, apart from the marker and the list of files, in a form that can be compared.

    With `vectors`, only that many numbers of each vector.
    """
    key = "coalesce({0}.id, {0}.ui, {0}.nlm_id, {0}.name, toString({0}.year))".format
    cut = "n {.*, text_embedding: n.text_embedding[..$k], graph_embedding: n.graph_embedding[..$k]}"
    nodes = workspace.query(
        "MATCH (n) WHERE NOT n:Medgraph AND NOT n:MedgraphFile "
        f"RETURN labels(n) AS l, {cut if vectors else 'properties(n)'} AS p",
        {"k": vectors},
    )
    links = workspace.query(
        f"MATCH (a)-[r]->(b) RETURN {key('a')} AS a, type(r) AS t, {key('b')} AS b, properties(r) AS p"
    )
    for node in nodes:
        node["l"].sort()
        node["p"].pop("stale", None)
    return sorted(json.dumps(row, sort_keys=True) for row in nodes + links)


def column(workspace, query, **parameters):
    return [next(iter(row.values())) for row in workspace.query(query, parameters)]


def cli(*arguments):
    return subprocess.run([sys.executable, "-m", "medgraph", *map(str, arguments)], capture_output=True, text=True)


def cli_json(*arguments):
    result = cli(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def labelled(first, last):
    """Rows for papers of `topic_article`, labelled by topic."""
    return [{"pmid": pmid, "labels": [f"t{pmid % 3}"]} for pmid in range(first, last)]
