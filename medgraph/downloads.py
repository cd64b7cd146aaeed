"""Rows as CSV for a spreadsheet, and papers as RIS for a reference manager."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]


def to_csv(rows: Iterable[Row], header: bool = True) -> str:
    """A prediction's scores get a column each. A cell that a spreadsheet would run as a formula is quoted with '."""
    flat = [_flat(row) for row in rows]
    columns, text = list(dict.fromkeys(name for row in flat for name in row)), io.StringIO()
    lines = [columns] * (header and bool(flat)) + [[row.get(name) for name in columns] for row in flat]
    csv.writer(text).writerows(map(_inert, line) for line in lines)
    return text.getvalue()


def to_ris(papers: Iterable[Row]) -> str:
    """Of rows from `Workspace.papers`. A prediction's labels, if the row has them, become a note."""
    lines = []
    for paper in papers:
        pmid = paper.get("pmid")
        fields = [
            ("TY", "JOUR"),
            ("TI", paper.get("title")),
            *(("AU", _inverted(it)) for it in paper.get("authors", ())),
        ]
        fields += [("PY", paper.get("year")), ("JO", paper.get("journal")), ("AB", paper.get("abstract"))]
        fields += [
            ("DO", paper.get("doi")),
            ("AN", pmid),
            ("ID", paper.get("id")),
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


def _flat(row: Row) -> dict[str, Any]:
    scores = row["scores"] if isinstance(row.get("scores"), dict) else {}
    own = {name: plain(value) for name, value in row.items() if not (name == "scores" and scores)}
    return own | {f"score {label}": chance for label, chance in scores.items()}


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _inverted(name: str) -> str:
    """`Ada B Roe` as `Roe, Ada B`, and `Roe AB` as `Roe, AB`."""
    rest, _, last = name.rpartition(" ")
    return name if not rest else f"{rest}, {last}" if last.isupper() and len(last) <= 3 else f"{last}, {rest}"
