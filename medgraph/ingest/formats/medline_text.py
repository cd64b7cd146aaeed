"""The tagged text that the PubMed site saves, as `.txt` or `.nbib`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from medgraph.common import names
from medgraph.common.identifiers import named_key, parse_pmid
from medgraph.errors import InputError
from medgraph.ingest import records
from medgraph.ingest.records import Author, Batch, Grant, Heading, prose, tidy
from medgraph.results import Row

_DASH = "[-\u2010-\u2015\u2212]"  # word processors turn the hyphen into a dash
START = re.compile(rf"^[^\S\n]*PMID[^\S\n]*{_DASH}[^\S\n]*[0-9]", re.MULTILINE | re.IGNORECASE)

Entry = list[tuple[str, str]]

_READ = "PMID AB AID AU AUID BTI CN DCOM DP FAU FIR GR IR JID JT LA LID LR MH NM OAB OT OWN PT RIN RN SO TA TI TT"
_UNREAD = "AD CI CIN COIS CON CRDT DEP EDAT EIN IP IRAD IS MHDA MID OID OTO PG PHST PL PMC PMCR PST RF SB SI STAT VI"
_IGNORED = set(_UNREAD.split())
_TAGS = f"{_READ} {_UNREAD}".replace(" ", "|")
_TAGGED = re.compile(rf"(?=.{{4}}{_DASH})([A-Za-z]{{2,4}})\s*{_DASH}(?:\s(.*)|$)")
_RESPACED = re.compile(rf"((?i:PMID)|{_TAGS})(?:\s*{_DASH}\s|\s+{_DASH}|(?<=\w{{4}}){_DASH}(?=[0-9]))(.*)")
_MISTAGGED = re.compile(rf"(?:{_TAGS})(?::\s|\s\s|\t)")
_ONE_LINE = {"PMID", "OWN", "STAT", "LR", "DCOM", "DP", "VI", "IP", "IS", "JID", "LA"}
_ACRONYM = re.compile(r"(?:^|/)(?:[A-Z]{2,5}|[A-Z0-9-]+_|ImNIH)$")
_SUBSTANCE = re.compile(r"(?:EC \S+|[0-9A-Z-]+) \((.+)\)")


def entries(lines: Iterable[str]) -> Iterator[Entry]:
    """Each record's tags and values, with wrapped lines joined."""
    entry: list[tuple[str, list[str]]] = []
    closed = False  # whether any record ended in its citation line, as the site's all do
    margin = 0  # a pasted record may be indented as a whole

    def finished() -> Entry:
        return [(tag, tidy(" ".join(parts))) for tag, parts in entry if tag not in _IGNORED]

    for number, line in enumerate(lines, 1):
        text = line.lstrip()
        if text.startswith(("PMID", "pmid", "Pmid")) and START.match(line):
            margin = len(line) - len(text)
        elif not (entry and text) or text.startswith("```"):
            continue
        if len(line) - len(text) > margin + 3:
            entry[-1][1].append(text)
        elif match := _TAGGED.match(text) or _RESPACED.match(text):
            tag = match[1].upper()
            if tag == "PMID" and entry:
                closed = closed or any(tag == "SO" for tag, _ in entry)
                yield finished()
                entry = []
            elif tag == "TI" and any(tag == "TI" for tag, _ in entry):
                raise InputError(f"line {number}: a second title in one record; its `PMID- ` line may be missing")
            entry.append((tag, [match[2] or ""]))
        elif entry[-1][0] in _ONE_LINE or _MISTAGGED.match(text):
            raise InputError(f"line {number}: {tidy(text)[:40]!r} has no tag such as `TI  - ` before it")
        else:
            entry[-1][1].append(text)
    tags = {tag for tag, _ in entry}
    if (closed or "OWN" in tags) and tags.isdisjoint({"SO", "BTI"}):
        raise InputError(f"the file is truncated: its last record, PMID {finished()[0][1]}, has no SO line")
    if entry:
        yield finished()


def read(entry: Entry, batch: Batch) -> None:
    values = defaultdict(list)
    for tag, value in entry:
        if value:
            values[tag].append(value)

    def first(*tags: str) -> str:
        return next((values[tag][0] for tag in tags if values[tag]), "")

    if not (pmid := parse_pmid(first("PMID"))):
        batch.skipped["a record has no valid PMID"] += 1
        return
    journal = first("JT", "TA").rstrip(".")
    journal_id = first("JID") or (journal and named_key("journal", journal))
    substances = [match[1] if (match := _SUBSTANCE.fullmatch(text)) else text for text in values["RN"]]
    dois = [id.removesuffix("[doi]").strip() for id in values["AID"] + values["LID"] if id.endswith("[doi]")]
    fields: Row = {
        "title": records.best_title(prose(first("TI", "BTI")), prose(first("TT"))),
        "abstract": records.clean_abstract(prose(first("AB", "OAB"))),
        "year": records.first_year(first("DP")),
        "doi": dois[0] if dois else None,
        "publication_types": values["PT"],
        "keywords": [prose(keyword) for keyword in values["OT"]],
        "retracted": records.is_retracted(values["PT"], bool(values["RIN"])),
        "language": ";".join(values["LA"]) or None,
        "grants": list({grant[0]: grant for grant in map(_grant, values["GR"]) if grant[0]}.values()),
        "journal": (journal_id, journal or None, first("TA") or None) if journal_id else None,
        "authors": _authors(entry, "FAU" if values["FAU"] else "AU"),
        "headings": records.distinct_headings([heading(text) for text in values["MH"]]),
        "concepts": list({named_key("substance", name): name for name in substances + values["NM"]}.items()),
    }
    day = max(re.sub(r"\D", "", first(tag))[:8] for tag in ("LR", "DCOM"))
    batch.add_paper(pmid, "medline", fields, revised=f"{day[:4]}-{day[4:6]}-{day[6:]}" if day else "")


def heading(text: str) -> Heading:
    """`Neoplasms/*drug therapy`: a descriptor, its qualifiers, and a star on what is major."""
    name, *qualifiers = (part.strip(" *") for part in text.split("/"))
    return named_key("heading", name), name, "*" in text, [qualifier for qualifier in qualifiers if qualifier]


def _grant(text: str) -> Grant:
    """`T32 AI007291/AI/NIAID NIH HHS/United States`. The number may have slashes, and it or the acronym be absent."""
    id, _, country = text.rpartition("/") if "/" in text else (text, "", "")
    rest, _, agency = id.rpartition("/")
    return id, _ACRONYM.sub("", rest) or None, agency or None, country or None


def _authors(entry: Entry, name_tag: str) -> list[Author]:
    authors: list[Author] = []
    for tag, value in entry:
        if value and tag in (name_tag, "CN"):
            name = names.Name(value, value) if tag == "CN" else names.one(value)
            authors.append((name.full, None, name.last))
        elif tag == "AUID" and authors and "ORCID" in value.upper():
            authors[-1] = authors[-1][0], records.orcid(value), authors[-1][2]
        elif tag in ("FIR", "IR"):  # investigators follow the authors, and may have ORCIDs of their own
            break
    return authors
