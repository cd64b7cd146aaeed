"""PubMed XML of every age. Each record is walked once, as `find` would walk it many times."""

from functools import lru_cache

from lxml.etree import _Element as Element

from medgraph.common.identifiers import named_key, parse_pmid
from medgraph.ingest import records
from medgraph.ingest.markup import text_of
from medgraph.ingest.records import Author, Batch, Grant, Heading, tidy
from medgraph.results import Row

EVERY_VERSION = 1_000_000

_PMID_TYPES = ("pubmed", None)  # the DTD's default IdType is pubmed
_term = lru_cache(maxsize=1 << 16)(tidy)  # for text from a small vocabulary


def read(root: Element, batch: Batch) -> None:
    for element in root if root.tag.endswith("Set") else [root]:
        tag = element.tag
        if tag in ("PubmedArticle", "PubmedBookArticle"):
            _Record().read(element[:], batch)
        elif tag == "MedlineCitation":
            _Record().read([element], batch)
        elif tag in ("DeleteCitation", "DeleteDocument"):
            for entry in element:
                if pmid := parse_pmid(entry.text or ""):
                    batch.add_paper(pmid, "deletion", {}, _number(entry.get("Version"), EVERY_VERSION))
        else:
            batch.skipped[f"<{tag}> is not a PubMed record"] += 1


class _Record:
    """What one record has shown so far. The class attributes are the values of absent elements."""

    pmid: str | None = None
    version = 1
    dated: Element | None = None
    title = vernacular = book_title = abstract = other_abstract = ""
    year: int | None = None
    doi: str | None = None
    located_doi: str | None = None
    invalid_doi = ""
    indexing_method: str | None = None
    journal_id = journal_name = abbreviation = ""
    has_retraction = False

    def __init__(self) -> None:
        self.authors: list[Author] = []
        self.book_authors: list[Author] = []
        self.types: list[str] = []
        self.keywords: list[str] = []
        self.headings: list[Heading] = []
        self.concepts: dict[str, str] = {}
        self.references: list[str | None] = []
        self.languages: list[str] = []
        self.grants: dict[str, Grant] = {}

    def read(self, parts: list[Element], batch: Batch) -> None:
        for part in parts:
            self.indexing_method = self.indexing_method or part.get("IndexingMethod")
            self._walk(part)
        if self.pmid is None:
            batch.skipped["a record has no valid PMID"] += 1
        else:
            batch.add_paper(self.pmid, "xml", self._fields(self.pmid), self.version, _day(self.dated))

    def _fields(self, pmid: str) -> Row:
        name = self.journal_name or self.abbreviation
        journal_id = self.journal_id or (name and named_key("journal", name))
        return {
            "title": records.best_title(self.title or self.book_title, self.vernacular),
            "abstract": records.clean_abstract(self.abstract or self.other_abstract),
            "year": self.year,
            "doi": self.doi if self.doi and self.doi != self.invalid_doi else self.located_doi,
            "publication_types": self.types,
            "keywords": self.keywords,
            "retracted": records.is_retracted(self.types, self.has_retraction),
            "indexing_method": self.indexing_method,
            "language": ";".join(self.languages) or None,
            "journal": (journal_id, name or None, self.abbreviation or None) if journal_id else None,
            "authors": self.authors or ([] if self.title else self.book_authors),
            "headings": records.distinct_headings(self.headings),
            "concepts": list(self.concepts.items()),
            "references": records.citations(pmid, self.references),
            "grants": list(self.grants.values()),
        }

    def _walk(self, parent: Element) -> None:
        for element in parent[:]:  # a slice makes the children's Python objects faster than iterating does
            if handler := _HANDLERS.get(element.tag):
                handler(self, element)

    def _pmid(self, element: Element) -> None:
        self.pmid = parse_pmid(element.text or "")
        self.version = _number(element.get("Version"), 1)

    def _date(self, element: Element) -> None:
        self.dated = element  # the last of created, completed and revised

    def _journal(self, element: Element) -> None:
        for part in element.iter("Year", "MedlineDate", "Title"):
            if part.tag == "Title":
                self.journal_name = _text(part).rstrip(".")
            else:
                self.year = records.first_year(part.text or "")

    def _journal_info(self, element: Element) -> None:
        for part in element[:]:
            if (tag := part.tag) == "MedlineTA":
                self.abbreviation = _term(part.text)
            elif tag == "NlmUniqueID":
                self.journal_id = _term(part.text)

    def _book(self, element: Element) -> None:
        for part in element:
            if part.tag == "BookTitle":
                self.book_title = _text(part)
            elif part.tag == "PubDate":
                self.year = records.first_year(" ".join(part.itertext()))
            elif part.tag == "AuthorList":
                self.book_authors += _authors(part)
            elif part.tag == "ELocationID":
                self._location(part)

    def _title(self, element: Element) -> None:
        self.title = _text(element)

    def _vernacular(self, element: Element) -> None:
        self.vernacular = _text(element)

    def _abstract(self, element: Element) -> None:
        self.abstract = _abstract(element)

    def _other_abstract(self, element: Element) -> None:
        if not self.other_abstract or element.get("Language", "eng") == "eng":
            self.other_abstract = _abstract(element) or self.other_abstract

    def _location(self, element: Element) -> None:
        if element.get(b"EIdType") == "doi" and element.get(b"ValidYN") == "N":
            self.invalid_doi = tidy(element.text)
        elif element.get(b"EIdType") == "doi":
            self.located_doi = self.located_doi or tidy(element.text) or None

    def _ids(self, element: Element) -> None:
        for id in element[:]:
            if id.get(b"IdType") == "doi" and id.get(b"ValidYN") != "N":
                self.doi = self.doi or tidy(id.text) or None

    def _author_list(self, element: Element) -> None:
        self.authors += _authors(element)

    def _types(self, element: Element) -> None:
        for part in element[:] or [element]:
            if text := _term(part.text):
                self.types.append(text)

    def _keywords(self, element: Element) -> None:
        self.keywords += [text for part in element[:] if (text := _text(part))]

    def _language(self, element: Element) -> None:
        if code := _term(element.text):
            self.languages.append(code)

    def _grants(self, element: Element) -> None:
        for grant in element[:]:
            parts = {part.tag: _term(part.text) for part in grant[:]}
            number, agency = parts.get("GrantID") or None, parts.get("Agency") or None
            if id := "/".join(filter(None, (number, parts.get("Acronym"), agency))):
                self.grants[id] = id, number, agency, parts.get("Country") or None

    def _headings(self, element: Element) -> None:
        for heading in element[:]:
            parts = heading[:]
            if not parts or not (name := _term(parts[0].text)):
                continue
            major = parts[0].get(b"MajorTopicYN") == "Y"
            qualifiers = []
            for qualifier in parts[1:]:
                qualifiers.append(_term(qualifier.text))
                major = major or qualifier.get(b"MajorTopicYN") == "Y"
            self.headings.append((parts[0].get(b"UI") or named_key("heading", name), name, major, qualifiers))

    def _concepts(self, element: Element) -> None:
        for part in element.iter("NameOfSubstance", "SupplMeshName"):
            if name := _term(part.text):
                self.concepts[part.get(b"UI") or named_key("substance", name)] = name

    def _comments(self, element: Element) -> None:
        for comment in element:
            kind = comment.get("RefType") or comment.tag  # before 2009 the element's name gave the kind
            if kind == "Cites":
                self.references.append(parse_pmid(comment.findtext("PMID") or ""))
            elif kind == "RetractionIn":
                self.has_retraction = True

    def _reference_list(self, element: Element) -> None:
        self.references += [
            parse_pmid(id.text or "") for id in element.iter("ArticleId") if id.get(b"IdType") in _PMID_TYPES
        ]


_HANDLERS = {
    "PMID": _Record._pmid,
    "DateCreated": _Record._date,
    "DateCompleted": _Record._date,
    "DateRevised": _Record._date,
    "Article": _Record._walk,
    "Journal": _Record._journal,
    "MedlineJournalInfo": _Record._journal_info,
    "Book": _Record._book,
    "ArticleTitle": _Record._title,
    "VernacularTitle": _Record._vernacular,
    "Abstract": _Record._abstract,
    "OtherAbstract": _Record._other_abstract,
    "ELocationID": _Record._location,
    "ArticleIdList": _Record._ids,
    "AuthorList": _Record._author_list,
    "PublicationTypeList": _Record._types,
    "PublicationType": _Record._types,
    "Language": _Record._language,
    "GrantList": _Record._grants,
    "KeywordList": _Record._keywords,
    "MeshHeadingList": _Record._headings,
    "ChemicalList": _Record._concepts,
    "SupplMeshList": _Record._concepts,
    "CommentsCorrectionsList": _Record._comments,
    "CommentsCorrections": _Record._comments,
    "ReferenceList": _Record._reference_list,
}


def _text(element: Element) -> str:
    return tidy(text_of(element))


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 7 else default


def _day(date: Element | None) -> str:
    parts = [] if date is None else [(part.text or "").strip().zfill(2) for part in date[:3]]
    return "-".join(parts) if len(parts) == 3 else ""


def _abstract(element: Element) -> str:
    parts = []
    for part in element.iterchildren("AbstractText"):
        label = part.get("Label")
        parts.append(f"{label}: {text_of(part)}" if label and label != "UNLABELLED" else text_of(part))
    return tidy(" ".join(parts))


def _authors(element: Element) -> list[Author]:
    if element.get("Type") == "editors":
        return []
    authors = []
    for author in element[:]:
        if author.get(b"ValidYN") == "N":
            continue
        last = fore = suffix = ""
        orcid = None
        for part in author[:]:
            tag = part.tag
            if tag == "LastName":
                last = part.text or ""
            elif tag in ("ForeName", "FirstName", "MiddleName"):
                fore = f"{fore} {part.text or ''}" if fore else part.text or ""
            elif tag == "AffiliationInfo":
                continue
            elif tag == "Initials":
                fore = fore or part.text or ""
            elif tag == "Identifier" and part.get("Source", "").upper() == "ORCID":
                orcid = records.orcid(part.text or "")
            elif tag == "Suffix":
                suffix = part.text or ""
            elif tag == "CollectiveName":
                last = text_of(part)
        if name := tidy(f"{fore} {last} {suffix}"):
            authors.append((name, orcid, last if last.isalpha() else tidy(last) or None))
    return authors
