"""Made-up MEDLINE files with the skew of real ones, and stand-in text vectors for them.

A paper has about as many links as one of MEDLINE: 7 references, 4 authors and 10 headings. Each belongs to a topic,
from which it draws most of its words, headings, authors and references.
"""

import re
from pathlib import Path

import numpy as np
from isal import igzip

from medgraph.common.arrays import normalize
from medgraph.common.triples import hashes
from medgraph.embed.settings import Settings
from medgraph.embed.text.cache import TextCache
from medgraph.embed.text.encoder import encoder_for

A_FILE = 25_000
A_TOPIC = 500  # papers
_DESCRIPTORS, _JOURNALS, _WORDS, _LATENT = 30_000, 5000, 60_000, 24


def _skewed(random: np.random.Generator, limit, size: int) -> np.ndarray:
    """Ranks below `limit`, whose frequency falls as 1 / rank."""
    return (np.exp(random.random(size) * np.log(np.asarray(limit) + 1.0)) - 1).astype(np.int64)


def write(folder: Path, papers: int, first: int = 0, last: int | None = None) -> list[Path]:
    """Papers `first` to `last` of a collection that has `papers`. Files that exist are kept."""
    folder.mkdir(parents=True, exist_ok=True)
    spelling = np.random.default_rng(0)
    letters = np.array(list("eeeeaaaiiiooutttnnnrrsssllccdmphgbfyv"))
    words = np.array(
        ["".join(spelling.choice(letters, 3 + min(rank // 40, 3) + rank % 5)) for rank in range(_WORDS)], object
    )
    paths, last = [], last or papers
    for start in range(first, last, A_FILE):
        paths.append(path := folder / f"synthetic{start:09}.xml.gz")
        if not path.exists():
            records = _records(np.arange(start, min(start + A_FILE, last)), papers, words)
            path.write_bytes(igzip.compress(f"<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>".encode(), 1))
    return paths


def _records(numbers: np.ndarray, papers: int, words: np.ndarray) -> list[str]:
    random, topics = np.random.default_rng(numbers[0]), papers // A_TOPIC

    def lists(sizes: np.ndarray, draw) -> list[list]:
        return [part.tolist() for part in np.split(draw(np.repeat(numbers, sizes)), sizes.cumsum()[:-1])]

    def topical(limit: int):
        def draw(owners: np.ndarray) -> np.ndarray:
            ranks = _skewed(random, limit, len(owners))
            return np.where(random.random(len(owners)) < 0.5, ranks, (ranks + owners % topics * 7919) % limit)

        return draw

    def cited(owners: np.ndarray) -> np.ndarray:
        """Earlier papers, the early ones of a topic most; a tenth are not in the collection."""
        topic = np.where(random.random(len(owners)) < 0.8, owners % topics, _skewed(random, topics, len(owners)))
        earlier = (random.random(len(owners)) ** 2.5 * (owners // topics)).astype(np.int64) * topics + topic
        return 1 + np.where(random.random(len(owners)) < 0.1, 10**8 + earlier, earlier)

    def authors(owners: np.ndarray) -> np.ndarray:
        return (random.random(len(owners)) ** 3 * A_TOPIC).astype(np.int64) * topics + owners % topics

    count = len(numbers)
    columns = (
        numbers.tolist(),
        lists(random.integers(60, 260, count), lambda owners: words[topical(_WORDS)(owners)]),
        lists(1 + random.geometric(1 / 3, count), authors),
        lists(random.poisson(11, count), topical(_DESCRIPTORS)),
        lists((random.random(count) < 0.3) * random.geometric(1 / 28, count), cited),
        topical(_JOURNALS)(numbers).tolist(),
    )
    return [
        f'<PubmedArticle><MedlineCitation><PMID Version="1">{number + 1}</PMID><Article><Journal><JournalIssue>'
        f"<PubDate><Year>{1960 + int(66 * (number / papers) ** 0.4)}</Year></PubDate></JournalIssue>"
        f"<Title>Journal {journal}</Title></Journal><ArticleTitle>Topic {number % topics}: {' '.join(text[:10])}."
        f"</ArticleTitle><Abstract><AbstractText>{' '.join(text[10:])}.</AbstractText></Abstract><AuthorList>"
        + "".join(f"<Author><LastName>Name{it}</LastName><ForeName>A</ForeName></Author>" for it in people)
        + f"</AuthorList></Article><MedlineJournalInfo><NlmUniqueID>J{journal}</NlmUniqueID></MedlineJournalInfo>"
        + "<MeshHeadingList>"
        + "".join(
            f'<MeshHeading><DescriptorName UI="D{it:06}" MajorTopicYN="{"YN"[nth > 2]}">'
            f"Term {it}</DescriptorName></MeshHeading>"
            for nth, it in enumerate(terms)
        )
        + "</MeshHeadingList></MedlineCitation><PubmedData><ReferenceList>"
        + "".join(
            f'<Reference><ArticleIdList><ArticleId IdType="pubmed">{it}</ArticleId></ArticleIdList></Reference>'
            for it in references
        )
        + "</ReferenceList></PubmedData></PubmedArticle>\n"
        for number, text, people, terms, references, journal in zip(*columns, strict=True)
    ]


def stand_in_vectors(files: list[Path], texts: Path, dimension: int = 384) -> None:
    """Fill a workspace's text store, so that `embed` encodes nothing. No encoder made these vectors."""
    store, random = TextCache(texts, encoder_for(Settings.encoder)), np.random.default_rng(0)
    axes, centres = random.standard_normal((_LATENT, dimension), "f4"), random.standard_normal((10_000, _LATENT), "f4")

    def add(own: list[str], topics: np.ndarray) -> None:
        latent = centres[topics % len(centres)] + 0.7 * random.standard_normal((len(own), _LATENT), "f4")
        store.add(hashes(own), normalize(latent @ axes + 2 * random.standard_normal((len(own), dimension), "f4")))

    add([f"Term {number}" for number in range(_DESCRIPTORS)], np.arange(_DESCRIPTORS))
    for file in files:
        found = re.findall(
            r"<ArticleTitle>(Topic (\d+)[^<]*)</ArticleTitle><Abstract><AbstractText>([^<]*)",
            igzip.decompress(file.read_bytes()).decode(),
        )
        add([f"{title} {abstract}" for title, _, abstract in found], np.array([int(it[1]) for it in found]))
