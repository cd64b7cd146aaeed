"""A local HTTP server that behaves as NLM documents its services, and fails on request."""

import gzip
import hashlib
import re
import threading
import time
from contextlib import suppress
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from tests.fixtures import article, article_set

PAGE = b"<!DOCTYPE html><html><body>We could not find that page</body></html>"
REFUSALS = {"timeout": "Empty Response. Status: Timeout", "no ids": "ID list is empty! Possibly it has no correct IDs."}


class NlmServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.papers = {}  # PMID: XML
        self.files = {}  # path: content
        self.faults = []  # what goes wrong with the next requests
        self.requests = []  # time, method, path, fields or headers
        self.entered = lambda pmid: date(2000, 1, 1) + timedelta(pmid % 3000)
        self.published = lambda pmid: date(1990, 1, 1) + timedelta(pmid % 2)
        self.any_jar = None
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add(self, pmid, **options):
        self.papers[pmid] = article(pmid, **options)

    def publish(self, path, xml):
        self.files[path] = content = gzip.compress(xml.encode())
        self.files[f"{path}.md5"] = f"MD5({path})= {hashlib.md5(content).hexdigest()}\n".encode()

    def esearch(self, fields):
        found = [] if "nothing" in fields["term"] else list(self.papers)
        if day := re.search(r"AND (\S+)\[edat\]", fields["term"]):
            found = [pmid for pmid in found if f"{self.entered(pmid):%Y/%m/%d}" == day[1]]
        if "mindate" in fields:
            first, last = (date(*map(int, fields[name].split("/"))) for name in ("mindate", "maxdate"))
            dated = self.entered if fields["datetype"] == "edat" else self.published
            found = [pmid for pmid in found if first <= dated(pmid) <= last]
        ids = "".join(f"<Id>{pmid}</Id>" for pmid in found[: min(int(fields["retmax"]), 9999)])
        notes = f"<QueryTranslation>{escape(fields['term'])}[All Fields]</QueryTranslation>"
        for phrase in re.findall(r'"[^"]*unheard[^"]*"', fields["term"]):
            notes += f"<WarningList><QuotedPhraseNotFound>{escape(phrase)}</QuotedPhraseNotFound></WarningList>"
        return f"<eSearchResult><Count>{len(found)}</Count><IdList>{ids}</IdList>{notes}</eSearchResult>"

    def efetch(self, fields):
        return article_set(*(self.papers.get(int(pmid), "") for pmid in fields["id"].split(",")))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.answer(200, getattr(self.server, self.path.strip("/").removesuffix(".fcgi"))(fields).encode(), fields)

    def do_GET(self):
        files, headers = self.server.files, dict(self.headers)
        if self.path.endswith("/"):
            names = [path.removeprefix(self.path) for path in files if path.startswith(self.path)]
            self.answer(
                200, ("Index of " + "".join(f'<a href="{name}">{name}</a>' for name in names)).encode(), headers
            )
        elif self.path in files:
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            self.answer(206 if start else 200, files[self.path][start:], headers)
        elif self.path.startswith("/mesh/"):
            self.answer(200, PAGE, headers)
        elif self.server.any_jar and self.path.endswith(".jar"):
            self.answer(200, self.server.any_jar, headers)
        else:
            self.answer(404, PAGE, headers)

    def answer(self, status, body, fields):
        self.server.requests.append((time.monotonic(), self.command, self.path, fields))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, int):
            status, body = fault, f'{{"error": "refused", "api-key": "{fields.get("api_key")}"}}'.encode()
        elif fault in REFUSALS:
            status, body = 400, f"<eFetchResult><ERROR>{REFUSALS[fault]}</ERROR></eFetchResult>".encode()
        elif fault == "stall":
            time.sleep(0.6)
        elif fault == "error":
            body = f"<eSearchResult><ERROR>Backend failed for {fields.get('api_key')}</ERROR></eSearchResult>".encode()
        elif fault in ("page", "short", "garbled"):
            body = {"page": PAGE, "short": body[:-30], "garbled": body[:-4] + b"????"}[fault]
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) * 3 // 4] if fault == "drop" else body)
