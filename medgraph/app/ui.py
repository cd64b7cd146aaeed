"""What the pages share: the workspace, messages, long jobs, uploads and downloads."""

import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from medgraph import MedgraphError, Workspace
from medgraph.app import markup
from medgraph.downloads import to_csv, to_ris
from medgraph.progress import listening
from medgraph.results import AnyRow


@st.cache_resource(show_spinner=False)
def _opened(*environment: str | None) -> Workspace:
    return Workspace()


def workspace() -> Workspace:
    return _opened(*map(os.environ.get, ("MEDGRAPH_WORKSPACE", "NEO4J_URI", "NEO4J_PASSWORD")))


def has_data() -> bool:
    """Looks at the workspace once for each run of a page; `status` gives what it saw."""
    found = workspace().status()
    if found["server"] == "stopped":
        with st.spinner("Starting Neo4j"):
            found = workspace().db_start()
    st.session_state["status"] = found
    return bool(found.get("papers") or found.get("descriptors"))


def status() -> AnyRow:
    found: AnyRow = st.session_state["status"]
    return found


def has_vectors(purpose: str) -> bool:
    if not status().get("embedding_run"):
        st.info(f"{purpose} need vectors. Make them on the Overview page, or with `medgraph embed`.")
    return bool(status().get("embedding_run"))


def show(*parts: object) -> None:
    st.html(markup.tag("div", *parts, kind="mg"))


def literal(text: object) -> str:
    """Text for a widget that reads Markdown. Only medgraph's own commands stay as code."""
    pieces = re.split(r"(`medgraph [\w .-]+`)", str(text))
    return "".join(
        piece if nth % 2 else re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", piece) for nth, piece in enumerate(pieces)
    )


@contextmanager
def explaining() -> Iterator[None]:
    """An expected failure becomes its message, which says what to do."""
    try:
        yield
    except (MedgraphError, OSError) as error:
        st.error(literal(error))


def go(page: str, key: object) -> None:
    st.switch_page(Path(__file__).with_name("views") / f"{page}.py", query_params=markup.query(page, key))


def downloads(rows: Sequence[AnyRow], name: str, papers: Callable[[], Sequence[AnyRow]] | None = None) -> None:
    """The files are made on a click. `papers` gives the rows in full, for RIS."""
    with st.container(horizontal=True):
        csv = lambda: to_csv(rows).encode("utf-8-sig")  # noqa: E731
        st.download_button(
            "CSV", csv, f"{name}.csv", "text/csv", f"{name} csv", on_click="ignore", icon=":material/download:"
        )
        if papers:
            kind, ris = "application/x-research-info-systems", lambda: to_ris(papers())
            st.download_button(
                "RIS", ris, f"{name}.ris", kind, f"{name} ris", on_click="ignore", icon=":material/download:"
            )


def paper_downloads(rows: Sequence[AnyRow], name: str) -> None:
    opened = workspace()
    downloads(rows, name, lambda: opened.papers(*(row["id"] for row in rows)))


@contextmanager
def on_disk(uploads: Sequence[Any]) -> Iterator[list[Path]]:
    """Under their own names, since NLM's files rank by name."""
    with tempfile.TemporaryDirectory(prefix="medgraph-") as folder:
        paths = [
            Path(folder, str(nth), Path(upload.name).name.lstrip(".") or "upload") for nth, upload in enumerate(uploads)
        ]
        for path, upload in zip(paths, uploads, strict=True):
            path.parent.mkdir()
            path.write_bytes(upload.getvalue())
        yield paths


@dataclass
class _Job:
    """Runs in a thread of its own, so that leaving the page does not cut it short."""

    result: Future[Any] = field(default_factory=Future)
    step: tuple[str, float | None] = ("Starting", None)

    def run(self, work: Callable[[], Any]) -> None:
        with listening(lambda *step: setattr(self, "step", step)):
            try:
                self.result.set_result(work())
            except BaseException as error:
                self.result.set_exception(error)


def start(name: str, work: Callable[[], Any]) -> None:
    if f"job {name}" not in st.session_state:
        job = st.session_state[f"job {name}"] = _Job()
        threading.Thread(target=job.run, args=[work], daemon=True).start()


def finish(name: str) -> Any:
    """Show the progress of the job with that name, if there is one, and return its result."""
    if not (job := st.session_state.get(f"job {name}")):
        return None
    bar = st.empty()
    while not job.result.done():
        what, share = job.step
        bar.progress(float(share or 0), what)
        threading.Event().wait(0.2)
    bar.empty()
    del st.session_state[f"job {name}"]
    with explaining():
        return job.result.result()
