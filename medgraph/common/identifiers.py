"""The keys of nodes, from identifiers as people write them."""

import re
import unicodedata

from medgraph.errors import listing

DOCUMENT = "doc:"  # before the id of a work that has no PMID
TEXT_KEY = "text-"  # before the key that is made for a row without one
NAMED = "name:"  # before the key of a term or journal that is known by name alone
DESCRIPTOR_PREFIXES = ("D", f"{NAMED}heading:")  # any other key of a term is a supplementary record's

_PMID = re.compile(
    r"(?:(?:pmid|pubmed)\s*:?\s*|(?:https?://)?(?:pubmed\.ncbi\.nlm\.nih\.gov|(?:www\.)?ncbi\.nlm\.nih\.gov/pubmed)/)?"
    r"0*([1-9][0-9]{0,9})(?:[.,]00?|\.0{4,}|/)?",
    re.IGNORECASE,
)
_EXPONENT = re.compile(r"([1-9])\.([0-9]{1,9})[eE]\+?([0-9]{1,2})")
MESH_UI = re.compile(r"[CD](?:[0-9]{6}|[0-9]{9})", re.IGNORECASE)


def parse_pmid(text: str) -> str | None:
    """The digits of `123`, `PMID: 123`, a PubMed URL or a spreadsheet's `123.0`."""
    if text.isascii() and text.isdigit() and text[0] != "0" and len(text) <= 10:  # nearly always
        return text
    if text.isalnum() and text[0] not in "pP0123456789":  # as most other keys are
        return None
    if (match := _EXPONENT.fullmatch(text)) and len(match[2]) == int(match[3]):  # no digit was rounded away
        return match[1] + match[2]
    match = _PMID.fullmatch(text.strip())
    return match[1] if match else None


def work_id(text: str | int) -> str:
    """The `id` of the work that a user names: a PMID, or a document's id with or without its prefix."""
    text = str(text).strip()
    return parse_pmid(text) or document_id(text)


def document_id(key: str) -> str:
    """Of a table's own key, which has the prefix already in a table that medgraph wrote."""
    return DOCUMENT + key.removeprefix(DOCUMENT)


def work_ids(name: str | int) -> list[str]:
    """Digits are a PMID first, and a document's own id where there is no such paper."""
    return list(dict.fromkeys([work_id(name), document_id(str(name).strip())]))


def absent(names: list[str | int]) -> str:
    advice = " `medgraph fetch pmids` downloads papers." if any(parse_pmid(str(name)) for name in names) else ""
    return f"Not in the graph: {listing(names)}.{advice}"


def named_key(kind: str, name: str) -> str:
    """The key of a heading, substance or journal until its real identifier is known."""
    return f"{NAMED}{kind}:{plain_name(name)}"


def plain_name(name: str) -> str:
    """The form in which names are compared."""
    return unicodedata.normalize("NFKC", name).lower().rstrip(".")


def pmid_of(id: str) -> int | None:
    return int(id) if id.isdigit() else None
