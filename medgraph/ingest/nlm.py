"""NLM's services: E-utilities, the baseline and update files, and MeSH."""

import gzip
import hashlib
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

import requests
import tenacity
from lxml import etree
from more_itertools import sliced

from medgraph.common.files import atomic_write
from medgraph.errors import DownloadError, InputError
from medgraph.ingest import readers
from medgraph.ingest.source import Source
from medgraph.ingest.xml_stream import Piece
from medgraph.progress import progress

MAX_IDS = 9999  # that one search returns
IDS_PER_REQUEST = 400
KEPT_SECONDS = 86_400  # for which the batches of a failed fetch are fresh enough for the next; PubMed changes daily

_ROOTS = {
    "MEDGRAPH_EUTILS_URL": "https://eutils.ncbi.nlm.nih.gov/entrez/eutils",
    "MEDGRAPH_PUBMED_URL": "https://ftp.ncbi.nlm.nih.gov/pubmed",
    "MEDGRAPH_MESH_URL": "https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh",
}
_NOTES = {
    "PhraseNotFound": "PubMed found nothing for, and left out",
    "QuotedPhraseNotFound": "PubMed does not know the phrase",
    "PhraseIgnored": "PubMed ignored",
    "FieldNotFound": "PubMed has no such field",
}
_NO_VALID_IDS = b"<ERROR>ID list is empty"

T = TypeVar("T")


class _TransientError(Exception):
    """A fault that another try may get past."""


@dataclass
class Records:
    files: list[Path] = field(default_factory=list)
    found: set[str] = field(default_factory=set)
    cited: set[str] = field(default_factory=set)

    def add(self, other: "Records") -> None:
        self.files += other.files
        self.found |= other.found
        self.cited |= other.cited


@dataclass
class Search:
    pmids: list[str]
    translation: str | None  # the query as PubMed read it
    warnings: list[str]


class Nlm:
    """One throttle and one policy of retries for every request."""

    def __init__(self, attempts: int = 6, timeout: float = 60, first_wait: float = 1) -> None:
        self._attempts, self._timeout, self._first_wait = attempts, timeout, first_wait
        self._key = os.environ.get("NCBI_API_KEY", "").strip()
        self._interval = 0.11 if self._key else 0.35  # 10 or 3 requests a second
        self._next_request = 0.0
        self._session = requests.Session()
        self._session.headers["User-Agent"] = "medgraph"

    def search(self, query: str, most: int) -> Search:
        """Every PMID that a PubMed query finds."""
        count, ids, answer = self._search(query)
        notes = [
            f"{_NOTES.get(note.tag, 'PubMed says')}: {note.text}"
            for kind in ("ErrorList", "WarningList")
            for note in answer.iterfind(f"{kind}/*")
        ]
        translation = answer.findtext("QueryTranslation") or None
        if count > most:
            raise InputError(
                f"The query finds {count:,} papers. Narrow it, raise --max-papers from {most:,}, "
                f"or use `medgraph fetch baseline`. PubMed read it as: {translation or query}"
            )
        if count > len(ids):
            ids = self._search_days(query, ("edat", "pdat"), date(1700, 1, 1), date(date.today().year + 5, 1, 1))
            # PubMed changes while it is read, so the total is taken again before it counts as a loss.
            if len(ids) < count and len(ids) < self._search(query)[0]:
                raise DownloadError(f"PubMed counts {count:,} papers but listed {len(ids):,}. Run again.")
        return Search(sorted(ids, key=int), translation, notes)

    def records(self, pmids: Sequence[str], folder: Path) -> Records:
        """Download the records into files, each checked by reading it. Those that a failed fetch left are used."""
        records, wanted = Records(), set(pmids)
        for path in sorted(folder.glob("efetch-*.xml.gz")):
            try:
                kept = _read(path) if time.time() - path.stat().st_mtime < KEPT_SECONDS else None
            except InputError:
                kept = None
            if kept is None:
                path.unlink()
            elif kept.found <= wanted:
                records.add(kept)
                wanted -= kept.found
        pmids = [pmid for pmid in pmids if pmid in wanted]
        with progress("Downloading records", len(pmids), "papers") as advance:
            for ids in sliced(pmids, IDS_PER_REQUEST):
                records.add(self._retrying("PubMed's records", partial(self._records, ids, folder)))
                advance(len(ids))
        return records

    def release(self, kind: str) -> list[str]:
        """The names of the newest year's files in "baseline" or "updatefiles", in order."""
        names = self._listing(
            f"{_root('MEDGRAPH_PUBMED_URL')}/{kind}/", r"pubmed\d\dn\d{4}\.xml\.gz", kind != "baseline"
        )
        return [name for name in names if name[:8] == names[-1][:8]]

    def release_file(self, kind: str, name: str, folder: Path) -> Path:
        url = f"{_root('MEDGRAPH_PUBMED_URL')}/{kind}/{name}"

        def checksum() -> str:
            if not (match := re.search(r"\b[0-9a-f]{32}\b", self._request("GET", f"{url}.md5").text)):
                raise _TransientError("the answer holds no checksum")
            return match[0]

        md5 = self._retrying(f"{name}.md5", checksum)
        return self._retrying(name, lambda: self._download(url, folder / name, md5))

    def mesh(self, folder: Path, supplements: bool) -> list[Path]:
        """The newest year's descriptors, and its supplementary records if asked."""
        root = _root("MEDGRAPH_MESH_URL")
        newest = self._listing(f"{root}/", r"desc\d{4}\.gz", may_be_empty=False)[-1]
        names = [newest, newest.replace("desc", "supp")] if supplements else [newest]
        return [self._retrying(name, partial(self._download, f"{root}/{name}", folder / name)) for name in names]

    def _search(self, query: str, **dates: str) -> tuple[int, set[str], etree._Element]:
        def ask() -> tuple[int, set[str], etree._Element]:
            root = _answer(self._eutility("esearch", term=query, retmax=str(MAX_IDS), **dates), "eSearchResult")
            if not (count := root.findtext("Count", "")).isdigit():
                raise _TransientError("the answer has no count")
            return int(count), {id.text for id in root.iterfind("IdList/Id")}, root

        return self._retrying("PubMed's search", ask)

    def _search_days(self, query: str, kinds: tuple[str, ...], first: date, last: date) -> set[str]:
        """Halve the dates until each part can be listed. One crowded day is halved by the next kind of date."""
        start, end = (day.isoformat().replace("-", "/") for day in (first, last))
        count, ids, _ = self._search(query, datetype=kinds[0], mindate=start, maxdate=end)
        if count <= len(ids):
            return ids
        if first < last:
            middle = first + (last - first) // 2
            return self._search_days(query, kinds, first, middle) | self._search_days(
                query, kinds, middle + timedelta(1), last
            )
        if kinds[1:]:
            return self._search_days(
                f"({query}) AND {start}[{kinds[0]}]", kinds[1:], date(1700, 1, 1), date(3000, 1, 1)
            )
        raise DownloadError(f"More than {MAX_IDS:,} of the papers have the same dates ({start}). Narrow the query.")

    def _records(self, ids: Sequence[str], folder: Path) -> Records:
        content = self._eutility("efetch", id=",".join(ids), retmode="xml")
        if _NO_VALID_IDS in content[:1000] or not len(_answer(content, "PubmedArticleSet")):
            return Records()
        path = folder / f"efetch-{ids[0]}-{ids[-1]}.xml.gz"
        with atomic_write(path) as unfinished:
            unfinished.write_bytes(gzip.compress(content, 1, mtime=0))
        return _read(path)

    def _listing(self, url: str, pattern: str, may_be_empty: bool) -> list[str]:
        def read() -> list[str]:
            page = self._request("GET", url).text
            names = sorted(set(re.findall(pattern, page)))
            if not names and not (may_be_empty and "Index of" in page):
                raise _TransientError("the page lists none of the expected files")
            return names

        return self._retrying(url, read)

    def _download(self, url: str, target: Path, md5: str | None = None) -> Path:
        """With a checksum, a whole file is not fetched again and a partial one is resumed."""
        if md5 and target.exists() and _md5(target) == md5:
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f"{target.name}.part")
        have = unfinished.stat().st_size if md5 and unfinished.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        with self._request("GET", url, headers=headers, stream=True) as response:
            if response.status_code != 416:  # else nothing is left to fetch
                size = int(response.headers.get("Content-Length", 0)) or None
                with (
                    unfinished.open("ab" if response.status_code == 206 else "wb") as file,
                    progress(f"Downloading {target.name}", size, "B") as advance,
                ):
                    for block in response.iter_content(1 << 16):
                        advance(file.write(block))
        with unfinished.open("rb") as file:
            packed = file.read(2) == b"\x1f\x8b"
        if not packed or (md5 and _md5(unfinished) != md5):
            unfinished.unlink()
            raise _TransientError("the MD5 checksum is wrong" if packed else "a web page came in place of the file")
        return unfinished.replace(target)

    def _eutility(self, name: str, **fields: str) -> bytes:
        identity = {"tool": "medgraph", "email": os.environ.get("NCBI_EMAIL"), "api_key": self._key or None}
        url = f"{_root('MEDGRAPH_EUTILS_URL')}/{name}.fcgi"
        return self._request("POST", url, data={"db": "pubmed", **identity, **fields}).content

    def _request(self, method: str, url: str, **options: object) -> requests.Response:
        time.sleep(max(self._next_request - time.monotonic(), 0))
        try:
            response = self._session.request(method, url, timeout=self._timeout, **options)  # type: ignore[arg-type]
        finally:
            self._next_request = time.monotonic() + self._interval
        # E-utilities report their own timeouts with status 400, so the reader of the content decides.
        if response.ok or response.status_code == 416 or (response.status_code == 400 and "<ERROR>" in response.text):
            return response
        text = " ".join(re.sub(r"<[^>]*>", " ", self._hide(response.text)).split())
        cause = f"HTTP {response.status_code} {text[:200]}".strip()
        if response.status_code not in (408, 429) and response.status_code < 500:
            raise DownloadError(f"NLM refused {url}: {cause}")
        if (pause := response.headers.get("Retry-After", "")).isdigit():
            self._next_request += min(int(pause), 120)
        raise _TransientError(cause)

    def _retrying(self, what: str, attempt: Callable[[], T]) -> T:
        faults = (_TransientError, requests.RequestException)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(faults),
            stop=tenacity.stop_after_attempt(self._attempts),
            wait=tenacity.wait_exponential(self._first_wait),
            reraise=True,
        )
        try:
            return retrying(attempt)
        except faults as error:
            cause = (
                self._hide(str(error)) if isinstance(error, _TransientError) else f"no answer ({type(error).__name__})"
            )
        # Outside the handler, so that no traceback can show a body that echoes the key.
        raise DownloadError(f"Could not get {what} from NLM: {cause[:300]}. Check the network and run again.")

    def _hide(self, text: str) -> str:
        return text.replace(self._key, "[NCBI_API_KEY]") if self._key else text


def _read(path: Path) -> Records:
    records = Records([path])
    for job in readers.jobs(Source.of(path)):
        if papers := job().tables.get("papers"):
            records.found.update(papers["id"].to_pylist())
            records.cited.update(id for cited in papers["references"].to_pylist() for id in cited or ())
    return records


def _root(variable: str) -> str:
    return (os.environ.get(variable) or _ROOTS[variable]).rstrip("/")


def _answer(content: bytes, expected: str) -> etree._Element:
    """E-utilities report errors with status 200, so the content decides."""
    try:
        root = Piece(content, 0, last=True).parse()
    except InputError:
        raise _TransientError("the answer is not whole XML") from None
    if (error := root.findtext("ERROR")) or root.tag != expected:
        raise _TransientError(error or f"the answer is <{root.tag}>, not <{expected}>")
    return root


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
