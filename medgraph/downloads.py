"""Rows as CSV for a spreadsheet, and papers as RIS for a reference manager. Both load again as the same papers."""

import csv
import io
import pickle
import re
import tempfile
from array import array
from collections.abc import Callable, Iterable
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

from medgraph.common.data_frames import plain_rows
from medgraph.common.files import atomic_write
from medgraph.common.identifiers import document_id
from medgraph.common.names import inverted
from medgraph.results import SCORE, AnyRow

_FORMULA = re.compile(r"'*\s*[-=+@]")
_GIVEN = "given labels"


def to_csv(rows: Iterable[AnyRow], header: bool = True) -> str:
    """A prediction's scores get a column each. A cell that a spreadsheet would run as a formula is quoted with '."""
    flat, text = [_flat(row) for row in plain_rows(rows)], io.StringIO()
    _write(text, _columns(map(tuple, flat)), flat, header and bool(flat))
    return text.getvalue()


def save_csv(rows: Iterable[AnyRow], target: Path, priority: Callable[[Any], float] | None = None) -> None:
    """As `to_csv`, for more rows than memory holds: the highest `priority` first, or else in their order."""
    layouts: dict[tuple[str, ...], None] = {}
    offsets, priorities = array("q"), array("d")
    with atomic_write(target) as partial, tempfile.TemporaryFile(dir=partial.parent) as spool:
        for row in rows:
            offsets.append(spool.tell())
            priorities.append(priority(row) if priority else 0)
            pickle.dump(flat := _flat(row), spool)
            layouts[tuple(flat)] = None

        def read(place: int) -> AnyRow:
            spool.seek(offsets[place])
            return dict(pickle.load(spool))

        order = sorted(range(len(offsets)), key=priorities.__getitem__, reverse=True)
        with partial.open("w", encoding="utf-8-sig", newline="") as file:
            _write(file, _columns(layouts), map(read, order), bool(order))


def to_ris(papers: Iterable[AnyRow]) -> str:
    """Of rows from `Workspace.papers`. A prediction's labels, if the row has them, become a note."""
    lines = []
    for paper in plain_rows(papers):
        pmid, year = (int(paper[name]) if paper.get(name) else None for name in ("pmid", "year"))  # pandas has floats
        fields = [("TY", "JOUR"), ("TI", None if paper.get("untitled") else paper.get("title"))]
        fields += [("AU", inverted(*author)) for author in _authors(paper)]
        fields += [("PY", year), ("JO", paper.get("journal")), ("AB", paper.get("abstract"))]
        fields += [
            ("DO", paper.get("doi")),
            ("AN", pmid),
            ("ID", pmid or (paper.get("id") is not None and document_id(str(paper["id"])))),
            ("N1", "; ".join(paper.get("labels", ()))),
        ]
        fields += [("UR", pmid and f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/")]
        lines += [f"{tag}  - {' '.join(str(value).split())}" for tag, value in fields if value] + ["ER  - ", ""]
    return "\r\n".join(lines)


def plain(value: Any) -> Any:
    """A value as one cell."""
    if isinstance(value, list):
        return "; ".join(str(plain(item)) for item in value)
    return value.get("name") or value.get("id") or str(value) if isinstance(value, dict) else value


def _authors(paper: AnyRow) -> list[tuple[str, str | None]]:
    return list(zip_longest(paper.get("authors", ()), paper.get("last_names", ())))


def _flat(row: AnyRow) -> dict[str, Any]:
    cells = dict(row)
    if cells.pop("last_names", None) is not None:  # surname first where a reader could not tell it
        cells["authors"] = [
            author[0] if inverted(*author) == inverted(author[0]) else inverted(*author) for author in _authors(row)
        ]
    if not isinstance(cells.get("scores"), dict):
        return {name: plain(value) for name, value in cells.items()}
    scores, given = cells.pop("scores"), cells.pop("columns", {})
    if cells.pop("untitled", False):
        cells["title"], cells["excerpt"] = None, cells["title"]
    cells |= {SCORE + label: score for label, score in scores.items()}
    return {name: plain(value) for name, value in _with_given(cells, given).items()}


def _with_given(cells: dict[str, Any], given: AnyRow) -> dict[str, Any]:
    """A table's own columns beside a prediction. Those of an earlier prediction give way."""
    for name, cell in given.items():
        if re.sub(r"[\W_]", "", name.lower()) in ("label", "labels"):
            cells.setdefault(_GIVEN, given.get(_GIVEN, "[]" if cell == [] else cell))
        elif name in ("id", "pmid", "title"):
            cells[name] = cells[name] if cell in (None, "") else cell
        elif name != "not_scored":
            cells.setdefault(name, cell)
    return cells


def _columns(layouts: Iterable[tuple[str, ...]]) -> list[str]:
    """Each after the one that it follows in its row, since the first row may have no scores."""
    columns: list[str] = []
    for layout in dict.fromkeys(layouts):
        for place, name in enumerate(layout):
            if name not in columns:
                columns.insert(columns.index(layout[place - 1]) + 1 if place else 0, name)
    return columns


def _write(file: IO[str], columns: list[str], rows: Iterable[AnyRow], header: bool) -> None:
    writer = csv.writer(file)
    writer.writerows([map(_inert, columns)] * header)
    writer.writerows((_inert(row.get(name)) for name in columns) for row in rows)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
