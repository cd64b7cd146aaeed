"""Authors' names: as tables list them, and surname first for a reference manager."""

import re
from typing import NamedTuple

_SUFFIX = re.compile(r"(Jr|Sr|II|III|IV|2nd|3rd|[4-9]th)\.?")
_NOBODY = re.compile(r"\[?(no authors?\b.*|anon(ymous)?|unknown|et al|others)\.?\]?", re.IGNORECASE)
_ET_AL = re.compile(r",? (et al\.?|and others)$", re.IGNORECASE)
_AND = re.compile(r",? (?:and|&) ")
_GROUP_WORDS = frozenset(
    re.split(
        r"\s+",
        """academy alliance association board center centers centre centres collaboration collaborative collaborators
        college commission committee consortium council department federation foundation group groups initiative
        institute institutes investigators ministry network organisation organization panel program programme project
        registry society study task team trial trialists university""",
    )
)
_WORD = re.compile(r"\w+")
_PARTICLES = {"van", "von", "de", "del", "della", "der", "den", "di", "da", "dos", "du", "la", "le", "ten", "ter"}


class Name(NamedTuple):
    full: str  # forename first where that is known: the form that authors are merged by
    last: str | None  # the surname, or a group's whole name, where the source marks it


def split(parts: list[str], surname_first: bool = False) -> list[Name]:
    """The authors of a cell that has been cut at its semicolons.

    `Garcia Lopez, Maria Jose` is two people, unless it is one of several parts or the table puts `surname_first`.
    """
    parts = [part for part in parts if not _NOBODY.fullmatch(part)]
    parts[-1:] = [_ET_AL.sub("", part) for part in parts[-1:]]
    if parts and parts[-1].endswith(".") and _has_closing_stop(parts):
        parts[-1] = parts[-1].removesuffix(".")
    return [name for part in parts if part for name in _names(part, surname_first or len(parts) > 1)]


def one(text: str) -> Name:
    """`Roe, John W., Jr.`, `Roe, Jr., John W.`, `Roe JW`, `John W. Roe`, or a group."""
    if _is_group(text):
        return Name(text, text)
    if "," not in text:
        return Name(text, _before_initials(text))
    last, *rest = _pieces(text) or [text]
    suffixes = [piece for piece in rest if _SUFFIX.fullmatch(piece)] if len(rest) == 2 else []
    if len(rest) == 1 and rest[0].rstrip(".") in ("Jr", "Sr"):
        return Name(f"{last} {rest[0].rstrip('.')}", None)
    if len(rest) == 1 or suffixes:
        fore, suffix = _without_suffix(" ".join(rest[::-1] if suffixes == rest[:1] else rest))
        return Name(" ".join(filter(None, (fore, last, suffix))), last)
    return Name(text, None)


def inverted(full: str, last: str | None = None) -> str:
    """`van Roe, Ada B, Jr`, as RIS has it. A group keeps its name."""
    name, suffix = _without_suffix(full)
    last = last or _guessed_surname(name)
    if name.endswith(f" {last}"):
        return ", ".join(filter(None, (last, name.removesuffix(f" {last}"), suffix)))
    if name.startswith(f"{last} "):
        return ", ".join(filter(None, (last, name.removeprefix(f"{last} "), suffix)))
    return full


def is_surname_first(text: str) -> bool:
    """Whether a name can only be read as `Roe, Ada`."""
    return text.count(",") == 1 and _is_inverted(text)


def _names(text: str, surname_first: bool) -> list[Name]:
    if "," not in text and " and " not in text and " & " not in text:  # nearly always
        return [one(text)]
    pieces = _pieces(text)
    if _is_group(text) and not any(map(_is_abbreviated, pieces)):
        halves = _AND.split(text)
        people = next((nth for nth, half in enumerate(halves) if not _is_person(half)), 0)
        return [*map(one, halves[:people]), one(" and ".join(halves[people:]) if people else text)]
    if len(halves := _AND.split(text)) > 1:
        surname_first = all(half.count(",") == 1 for half in halves)
        return [name for half in halves for name in _names(half, surname_first)]
    pieces = _with_suffixes(pieces)
    if _is_list(pieces):
        return [one(piece) for piece in pieces]
    if len(pieces) % 2 == 0 and (
        all(map(_is_initials, pieces[1::2])) or all(" " not in piece for piece in pieces[::2])
    ):
        return [one(f"{last}, {fore}") for last, fore in zip(pieces[::2], pieces[1::2], strict=True)]
    if len(pieces) == 2 and (surname_first or _is_inverted(text)):
        return [one(text)]
    return [one(piece) for piece in pieces]


def _has_closing_stop(parts: list[str]) -> bool:
    """PubMed ends its list with one. In `Roe A.; Li J.` it belongs to the initial."""
    *others, last = [piece for part in parts for piece in _pieces(part)] or [""]
    dotted = "." in last.rpartition(" ")[2][:-1] or any(piece.endswith(".") for piece in others)
    return _is_group(parts[-1]) or not (dotted or _is_inverted(parts[-1]))


def _pieces(text: str) -> list[str]:
    return [piece for piece in map(str.strip, text.split(",")) if piece]


def _with_suffixes(pieces: list[str]) -> list[str]:
    """`Jr.` is no author: it joins the piece before it, or in BibTeX's `Roe, Jr., John` the one after."""
    if len(pieces) == 3 and _SUFFIX.fullmatch(pieces[1]) and " " not in pieces[0]:
        pieces = [pieces[0], pieces[2], pieces[1]]
    joined: list[str] = []
    for piece in pieces:
        if joined and _SUFFIX.fullmatch(piece) and (" " in joined[-1] or len(joined) % 2 == 0 or piece[0] in "JS"):
            joined[-1] += f" {piece.rstrip('.')}"
        else:
            joined.append(piece)
    return joined


def _without_suffix(text: str) -> tuple[str, str]:
    rest, _, last = text.rpartition(" ")
    if rest and (match := _SUFFIX.fullmatch(last)) and (last[0] != "I" or " " in rest):  # `Roe IV` has initials
        return rest, match[1]
    return text, ""


def _is_initials(text: str) -> bool:
    letters = _without_suffix(text)[0].replace(".", "").replace(" ", "").replace("-", "")
    return letters.isalpha() and letters.isupper() and len(letters) <= 4


def _before_initials(text: str) -> str | None:
    """The surname of `van Roe AB Jr` or `Roe A. B.`."""
    words = _without_suffix(text)[0].split()
    count = len(words)
    while count > 1 and words[count - 1].isupper() and _is_initials(" ".join(words[count - 1 :])):
        count -= 1
    return " ".join(words[:count]) if count < len(words) else None


def _is_abbreviated(text: str) -> bool:
    return _before_initials(text) is not None and not _has_group_word(text)


def _is_list(pieces: list[str]) -> bool:
    """As PubMed writes it: `Roe AB, Li J`."""
    return all(map(_is_abbreviated, pieces)) or (_is_abbreviated(pieces[0]) and not pieces[0].isupper())


def _is_inverted(text: str) -> bool:
    pieces = _with_suffixes(_pieces(text))
    if len(pieces) != 2 or _is_group(text) or _is_list(pieces):
        return False
    last, fore = pieces[0].split(), _without_suffix(pieces[1])[0].split()
    particle = last[0].islower() or last[0].lower() in _PARTICLES - {"le", "di", "da"}  # those are forenames too
    return len(last) == 1 or len(fore) == 1 or particle or _is_initials(fore[-1])


def _is_person(text: str) -> bool:
    return not _is_group(text) and (_is_abbreviated(text) or (_is_inverted(text) and _is_initials(_pieces(text)[-1])))


def _has_group_word(text: str) -> bool:
    words = _WORD.findall(text.lower())
    return not _GROUP_WORDS.isdisjoint(words) or " of " in text or " for " in text  # `OF` may be initials


def _is_group(text: str) -> bool:
    """`Board, Ada Mary` and `Council JR` are people."""
    if not _has_group_word(text):
        return False
    first, comma, rest = text.partition(",")
    if comma and " " not in first:
        return _has_group_word(rest)
    return " " in text and " " in (_before_initials(text) or " ")


def _guessed_surname(name: str) -> str:
    if _is_group(name):
        return name
    words = name.split()
    first = next((nth for nth, word in enumerate(words[:-1]) if word in _PARTICLES), len(words) - 1)
    return _before_initials(name) or " ".join(words[first:])
