"""Pieces of HTML. Whatever is not `Html` already is escaped, so users' text shows as typed."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import urlencode

Row = Mapping[str, Any]

_PARAMETERS = {"paper": "id", "term": "ui", "author": "name", "journal": "id"}


class Html(str):
    pass


def join(parts: Iterable[object], separator: str = "") -> Html:
    kept = (part for part in parts if part is not None and part != "")
    return Html(separator.join(part if isinstance(part, Html) else escape(str(part)) for part in kept))


def tag(name: str, *parts: object, kind: str | None = None, **attributes: str) -> Html:
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in ({"class": kind} | attributes).items() if value)
    return Html(f"<{name}{pairs}>{join(parts)}</{name}>")


def query(page: str, key: object) -> dict[str, str]:
    return {_PARAMETERS[page]: str(key)}


def link(page: str, key: object, text: object, kind: str = "", title: str = "") -> Html:
    return tag("a", text, kind=f"inner {kind}", href=f"{page}?{urlencode(query(page, key))}", title=title)


def outer(url: str, text: str) -> Html:
    return tag("a", text, href=url, target="_blank", rel="noreferrer")


def quiet(*parts: object) -> Html:
    return tag("div", join(parts, " · "), kind="quiet")


def section(title: str, *parts: object) -> Html:
    return join([tag("h2", title), *parts])


def count(number: int, what: str) -> str:
    return f"{number:,} {what}{'s' * (number != 1)}"


def papers(rows: Sequence[Row], none: str = "None.") -> Html:
    def item(row: Row) -> Html:
        name = row.get("title") or (f"PMID {row['pmid']}" if row.get("pmid") else row["id"])
        flag = Html('<span class="retracted">Retracted</span> ') if row.get("retracted") else None
        facts = [row.get("journal"), row.get("year"), "not loaded" if row.get("loaded") is False else None]
        facts += [f"cited by {row['citations']:,}" if row.get("citations") else None, *row.get("reasons", ())]
        return tag("div", flag, link("paper", row["id"], name), quiet(*facts), kind="item")

    return join(map(item, rows)) or quiet(none)


def terms(rows: Sequence[Row], none: str = "None.") -> Html:
    def chip(row: Row) -> Html:
        kind, qualifiers = "chip strong" if row.get("major") else "chip", "; ".join(row.get("qualifiers", ()))
        return link("term", row["ui"], row["name"] or row["ui"], kind, qualifiers)

    return join(map(chip, rows)) or quiet(none)


def bars(rows: Iterable[tuple[object, float]], form: str = "{:,}", full: float | None = None) -> Html:
    rows = list(rows)
    full = full or max((value for _, value in rows), default=0) or 1
    lines = (
        tag("div", tag("span", label), tag("span", form.format(value)), kind="bar", style=f"--share:{value / full:.1%}")
        for label, value in rows
    )
    return join(lines) or quiet("None.")


def ranking(page: str, rows: Sequence[Row], key: str) -> Html:
    return bars((link(page, row[key], row["name"]), row["papers"]) for row in rows)


def highlighted(text: str, mentions: Sequence[Row]) -> Html:
    parts: list[object] = []
    done = 0
    for mention in mentions:
        spelled = text[mention["start"] : mention["end"]]
        parts += [
            text[done : mention["start"]],
            tag("mark", link("term", mention["ui"], spelled, title=mention["name"])),
        ]
        done = mention["end"]
    return join([*parts, text[done:]])
