"""MeSH descriptors and supplementary concept records."""

import re
from collections.abc import Mapping

from lxml import etree

from medgraph.ingest.records import Batch, tidy

ROOTS = ("DescriptorRecordSet", "SupplementalRecordSet")

_YEAR = r"((?:19|20)[0-9]{2})"
_EDITIONS = [re.compile(rf"(?:desc|supp|mesh)[a-z]*[\W_]?{_YEAR}(?![0-9])", re.I), re.compile(rf"(?<!\d){_YEAR}(?!\d)")]
_DTD_YEAR = re.compile(rf"recordset_{_YEAR}", re.IGNORECASE)
_TERMS = etree.XPath("Concept/TermList/Term/String/text()", smart_strings=False)
_SCOPE_NOTE = etree.XPath("string(Concept[@PreferredConceptYN='Y']/ScopeNote)", smart_strings=False)


def read(root: etree._Element, batch: Batch) -> None:
    edition = _edition(root, batch.source.name)
    for record in root:
        ui = name = note = ""
        terms: list[str] = []
        trees: list[str] = []
        mapped: dict[str, str] = {}
        for part in record:
            tag = part.tag
            if tag in ("DescriptorUI", "SupplementalRecordUI"):
                ui = tidy(part.text)
            elif tag in ("DescriptorName", "SupplementalRecordName"):
                name = _string(part)
            elif tag == "ConceptList":
                terms = [tidy(term) for term in _TERMS(part)]
                note = note or tidy(_SCOPE_NOTE(part))
            elif tag == "Note":
                note = tidy(part.text)
            elif tag == "TreeNumberList":
                trees = [tidy(number.text) for number in part]
            elif tag == "HeadingMappedToList":
                for heading in part.iter("DescriptorReferredTo"):
                    if len(heading) == 2:
                        mapped[tidy(heading[0].text).lstrip("*")] = _string(heading[1])
        if not (ui and name):
            batch.skipped["a MeSH record has no UI or no name"] += 1
            continue
        batch.rows["terms"].append(
            {
                "ui": ui,
                "name": name,
                "terms": list(dict.fromkeys([name, *terms])),
                "scope_note": note or None,
                "tree_numbers": trees,
                "mapped_to": list(mapped.items()),
                "edition": edition,
                "modified": batch.source.modified,
            }
        )


def _edition(root: etree._Element, file_name: str) -> int | None:
    """The year in the file's name, or else in that of its DTD."""
    found = [pattern.search(file_name) for pattern in _EDITIONS]
    found.append(_DTD_YEAR.search(root.getroottree().docinfo.system_url or ""))
    return next((int(match[1]) for match in found if match), None)


def _string(name: etree._Element) -> str:
    return tidy(name[0].text) if len(name) else ""


def broader(tree_numbers: Mapping[str, list[str]]) -> set[tuple[str, str]]:
    """The (narrower, broader) pairs among descriptors, from each one's tree numbers."""
    owner = {number: ui for ui, numbers in sorted(tree_numbers.items()) for number in numbers}
    return {
        (ui, parent)
        for ui, numbers in tree_numbers.items()
        for number in numbers
        if (parent := owner.get(number.rpartition(".")[0])) and parent != ui
    }
