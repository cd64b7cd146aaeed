"""The public API. Each command of the CLI is a method of Workspace, defined in `medgraph.api`."""

from dataclasses import asdict

from medgraph.api.base import Row
from medgraph.api.browsing import Browsing
from medgraph.api.classifiers import Classifiers
from medgraph.api.data import Data
from medgraph.api.finding import Finding
from medgraph.api.upkeep import Upkeep
from medgraph.api.vectors import Vectors
from medgraph.errors import DownloadError, InputError
from medgraph.progress import log


class Workspace(Data, Vectors, Finding, Browsing, Classifiers, Upkeep):
    """A folder with a graph's store, embedding runs and classifiers.

    >>> with Workspace("my-topic") as workspace:
    ...     workspace.load("pubmed-export.txt")
    ...     workspace.embed()
    ...     workspace.similar(27237801)
    """

    def demo(self) -> Row:
        """Build and embed a graph of 2,000 real papers, and train a classifier on it."""
        from medgraph import demo
        from medgraph.ingest.nlm import Nlm

        demo.baseline_file()
        with self._writing():
            if self._connection.has_store and self._database().run("has_other_papers", file=demo.FILE)[0]["found"]:
                raise InputError(f"{self.folder} holds other papers. Run the demo with a new --workspace.")
            files = [demo.write_sample(self._store.downloads)]
            try:
                files += Nlm(attempts=1, timeout=10).mesh(self._store.downloads, supplements=False)
            except DownloadError:
                log.warning(
                    "NLM did not answer, so the demo has no MeSH tree or scope notes. "
                    "`medgraph fetch mesh` adds them later."
                )
            report = self.load(*files)
            embedded = self.embed()
            if report.added or demo.CLASSIFIER not in [it["name"] for it in self.classifiers()]:
                self.train(demo.CLASSIFIER, mesh=demo.SUBJECTS)
        (example,) = self.query("most_cited", {"loaded": True, "limit": 1})
        return {
            "mesh_tree": len(files) > 1,
            "added": report.added,
            **asdict(embedded),
            "example": example["pmid"],
            "classifier": demo.CLASSIFIER,
        }

    def app(self, port: int | None = None, host: str = "127.0.0.1") -> None:
        """Serve the browser app until interrupted: on `port`, or else on the first free one from 8501."""
        from medgraph.app.launch import serve

        serve(self.folder, host, port)
