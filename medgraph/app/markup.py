"""Pieces of HTML. Whatever is not `Markup` already is escaped, so users' text shows as typed."""

from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

from markupsafe import Markup, escape

from medgraph.results import AnyRow

_PARAMETERS = {"paper": "id", "term": "ui", "author": "name", "journal": "id"}


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return Markup(separator.join(escape(part) for part in parts if part is not None and part != ""))


def tag(name: str, *parts: object, kind: str | None = None, **attributes: str) -> Markup:
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in ({"class": kind} | attributes).items() if value)
    return Markup(f"<{name}{pairs}>{join(parts)}</{name}>")


def query(page: str, key: object) -> dict[str, str]:
    return {_PARAMETERS[page]: str(key)}


def link(page: str, key: object, text: object, kind: str = "", title: str = "") -> Markup:
    return tag("a", text, kind=f"inner {kind}", href=f"{page}?{urlencode(query(page, key))}", title=title)


def outer(url: str, text: str) -> Markup:
    return tag("a", text, href=url, target="_blank", rel="noreferrer")


def quiet(*parts: object) -> Markup:
    return tag("div", join(parts, " · "), kind="quiet")


def section(title: str, *parts: object) -> Markup:
    return join([tag("h2", title), *parts])


def count(number: int, what: str) -> str:
    return f"{number:,} {what}{'s' * (number != 1)}"


def papers(rows: Sequence[AnyRow], none: str = "None.") -> Markup:
    def item(row: AnyRow) -> Markup:
        name = row.get("title") or (f"PMID {row['pmid']}" if row.get("pmid") else row["id"])
        flag = Markup('<span class="retracted">Retracted</span> ') if row.get("retracted") else None
        facts = [row.get("journal"), row.get("year"), "not loaded" if row.get("loaded") is False else None]
        facts += [f"cited by {row['citations']:,}" if row.get("citations") else None, *row.get("reasons", ())]
        return tag("div", flag, link("paper", row["id"], name), quiet(*facts), kind="item")

    return join(map(item, rows)) or quiet(none)


def terms(rows: Sequence[AnyRow], none: str = "None.") -> Markup:
    def chip(row: AnyRow) -> Markup:
        kind, qualifiers = "chip strong" if row.get("major") else "chip", "; ".join(row.get("qualifiers", ()))
        return link("term", row["ui"], row["name"] or row["ui"], kind, qualifiers)

    return join(map(chip, rows)) or quiet(none)


def bars(rows: Iterable[tuple[object, float]], form: str = "{:,}", full: float | None = None) -> Markup:
    rows = list(rows)
    full = full or max((value for _, value in rows), default=0) or 1
    lines = (
        tag("div", tag("span", label), tag("span", form.format(value)), kind="bar", style=f"--share:{value / full:.1%}")
        for label, value in rows
    )
    return join(lines) or quiet("None.")


def ranking(page: str, rows: Sequence[AnyRow], key: str) -> Markup:
    return bars((link(page, row[key], row["name"]), row["papers"]) for row in rows)


def highlighted(text: str, mentions: Sequence[AnyRow]) -> Markup:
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
