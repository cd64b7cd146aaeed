"""Whether a field of a copy says what the graph has, although it may name terms and journals in other ways."""

from operator import itemgetter
from typing import Any

from medgraph.common.identifiers import NAMED, plain_name
from medgraph.common.names import inverted
from medgraph.results import Row
from medgraph.schema import PAPER_LINKS


def same(field: str, held: Any, given: Any) -> bool:
    if not (held and given):
        return not (held or given)
    if field == "authors":
        return len(held) == len(given) and all(map(_same_author, held, given))
    if field == "journal":
        return _is_named(given["nlm_id"], given["name"], [held["nlm_id"], held["name"], held["abbreviation"]])
    if field in ("headings", "concepts"):
        return len(held) == len(given) and all(any(_same_term(other, term) for other in held) for term in given)
    if (link := PAPER_LINKS.get(field)) and link.many:
        key = itemgetter(link.tail.key.name) if len(link.item) > 1 else str
        return set(map(key, held)) == set(map(key, given))
    return bool(held == given)


def _same_author(held: Row, given: Row) -> bool:
    forms = [inverted(author["name"], author["last_name"]) for author in (held, given)]
    return bool(held["orcid"] == given["orcid"] and (forms[0] == forms[1] or held["name"] == given["name"]))


def _same_term(held: Row, given: Row) -> bool:
    alike = all(held.get(name) == given.get(name) for name in ("major", "qualifiers"))
    return alike and _is_named(given["ui"], given["name"], [held["ui"], held["name"]])


def _is_named(key: str, name: str, held: list[str | None]) -> bool:
    return key == held[0] or (
        key.startswith(NAMED) and plain_name(name) in [plain_name(spelling or "") for spelling in held]
    )
