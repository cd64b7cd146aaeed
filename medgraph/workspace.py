"""The public API. Each method hands its arguments to a service.

A method's signature and docstring are also the declaration of its command's options.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from medgraph import cypher, results, services
from medgraph.classify.options import Options
from medgraph.common.docstrings import documents_arguments_of
from medgraph.embed.settings import Changes, Settings
from medgraph.results import AnyRow, Rows
from medgraph.services.arguments import Id, Ids, Names, PathLike, Table

if TYPE_CHECKING:
    from medgraph.embed.run import Run


class Workspace:
    """A folder with a graph's store, embedding runs and classifiers.

    >>> with Workspace("my-topic") as workspace:
    ...     workspace.load("pubmed-export.txt")
    ...     workspace.embed()
    ...     workspace.similar([27237801, 1671712]).to_pandas()

    Args:
        folder: Default: $MEDGRAPH_WORKSPACE, or ./medgraph-data.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = _path(folder or os.environ.get("MEDGRAPH_WORKSPACE") or "medgraph-data").resolve()
        self._context = services.context.Context(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The server stays up until `db_stop`."""
        self._context.close()

    def load(
        self, *paths: Table | Iterable[PathLike], dry_run: bool = False, force: bool = False
    ) -> results.LoadReport:
        """Load PubMed records, MeSH or document tables.

        If some files are bad, the rest are loaded and the error names the bad ones.

        Args:
            paths: Files, folders and DataFrames, one by one or in a list.
            dry_run: Parse everything and only report.
            force: Read loaded files too, and undo changes made by hand.
        """
        return services.load.load(self._context, paths, dry_run, force)

    def fetch_pubmed(self, query: str, follow_citations: bool = False, max_papers: int = 200_000) -> results.LoadReport:
        """Download and load all that a PubMed query finds.

        Args:
            query: As typed on the PubMed site.
            follow_citations: Also fetch the papers that these cite.
            max_papers: Refuse a query that finds more.
        """
        return services.fetch.pubmed(self._context, query, follow_citations, max_papers)

    def fetch_pmids(self, pmids: Table | Ids, follow_citations: bool = False) -> results.LoadReport:
        """Download and load papers by their PMIDs.

        Args:
            pmids: A list of them, or a file or DataFrame that has some.
            follow_citations: Also fetch the papers that these cite.
        """
        return services.fetch.pmids(self._context, pmids, follow_citations)

    def fetch_mesh(self, supplements: bool = True) -> results.LoadReport:
        """Download and load the newest MeSH.

        Args:
            supplements: The supplementary concepts too.
        """
        return services.fetch.mesh(self._context, supplements)

    def fetch_baseline(self, first: int | None = None, last: int | None = None) -> results.LoadReport:
        """Download and load this year's baseline: all of PubMed, over 50 GB.

        Args:
            first: The number of the first file.
            last: The number of the last file.
        """
        return services.fetch.baseline(self._context, first, last)

    def fetch_updates(
        self, first: int | None = None, last: int | None = None, without_baseline: bool = False
    ) -> results.LoadReport:
        """Download and load the daily update files that are not loaded yet.

        Args:
            first: The number of the first file.
            last: The number of the last file.
            without_baseline: Even if no baseline is loaded.
        """
        return services.fetch.updates(self._context, first, last, without_baseline)

    def remove_papers(self, *papers: Table | Ids, dry_run: bool = False) -> results.RemovedPapers:
        """Take papers out of the graph.

        If any is not loaded, none is removed. A later load or fetch that has one adds it again.

        Args:
            papers: PMIDs, document ids, files and DataFrames, one by one or in a list.
            dry_run: Only count.
        """
        return services.remove.papers(self._context, papers, dry_run)

    @documents_arguments_of(Settings)
    def embed(
        self,
        retrain: bool = False,
        write: bool = True,
        wait: bool = False,
        preset: str | None = None,
        *,
        model: str | None = None,
        encoder: str | None = None,
        pooling: str | None = None,
        graph: str | None = None,
        major_topics_only: bool | None = None,
        min_author_papers: int | None = None,
        skip_relations: Names | None = None,
        epochs: int | None = None,
        negatives: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        seed: int | None = None,
    ) -> results.EmbedReport:
        """Bring the vectors up to date.

        Settings that are not given stay as in the last run. With the same settings, only what changed is placed.

        Args:
            retrain: Train anew, as other settings than before do.
            write: Write the vectors to the graph. Otherwise a new run is only saved.
            wait: Wait for another command that is writing, rather than fail.
            preset: Start from these settings: default or paper.
        """
        return services.embed.embed(self._context, Changes.among(locals()), retrain, write, wait)

    def import_run(self, folder: PathLike) -> results.EmbedReport:
        """Write back a run that was trained on an export, or saved without being written.

        Args:
            folder: The run's.
        """
        return services.embed.import_run(self._context, _path(folder))

    def run(self) -> "Run":
        """The last complete run, with its `triples`, `graph_embedding`, `text_embedding` and `to_pykeen()`."""
        return self._context.run()

    @documents_arguments_of(Settings)
    def evaluate_links(
        self,
        split: str = "test",
        preset: str | None = None,
        *,
        model: str | None = None,
        encoder: str | None = None,
        pooling: str | None = None,
        graph: str | None = None,
        major_topics_only: bool | None = None,
        min_author_papers: int | None = None,
        skip_relations: Names | None = None,
        epochs: int | None = None,
        negatives: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        seed: int | None = None,
    ) -> Rows[results.LinkScores]:
        """Train without 2% of the links and rank them, beside text cosine and popularity.

        The graph and its vectors are not changed.

        Args:
            split: Which half of those links is ranked: dev, to choose settings on, or test.
            preset: Start from these settings: default or paper.
        """
        return services.evaluate.links(self._context, Changes.among(locals()), split)

    @documents_arguments_of(Settings)
    def export_triples(
        self,
        folder: PathLike,
        preset: str | None = None,
        *,
        model: str | None = None,
        encoder: str | None = None,
        pooling: str | None = None,
        graph: str | None = None,
        major_topics_only: bool | None = None,
        min_author_papers: int | None = None,
        skip_relations: Names | None = None,
        epochs: int | None = None,
        negatives: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        seed: int | None = None,
    ) -> results.TriplesExport:
        """Write nodes, triples and texts as Parquet, for PyKEEN, PyG or training elsewhere.

        The settings shape the graph as they would for `embed`, and are saved with it.

        Args:
            folder: Where the files go.
            preset: Start from these settings: default or paper.
        """
        return services.export.triples(self._context, Changes.among(locals()), _path(folder))

    def export_vectors(self, folder: PathLike) -> results.VectorsExport:
        """Write the last complete run's vectors as Parquet.

        Args:
            folder: Where the files go.
        """
        return services.export.vectors(self._context, _path(folder))

    def query(
        self,
        query: str,
        parameters: AnyRow | None = None,
        write: bool = False,
        timeout: float | None = None,
        max_rows: int | None = None,
    ) -> results.QueryRows:
        """Run Cypher or a named query.

        Args:
            query: Its text or name.
            parameters: Values by name.
            write: Allow the query to change things.
            timeout: Stop the query after this many seconds.
            max_rows: Return no more rows.
        """
        return services.query.query(self._context, query, parameters, write, timeout, max_rows)

    @staticmethod
    def named_queries() -> list[cypher.NamedQuery]:
        """Each with its `name`, `summary`, `parameters` and `text`."""
        return list(cypher.named().values())

    def search(
        self,
        words: str,
        k: int = 10,
        from_year: int | None = None,
        to_year: int | None = None,
        journal: str | None = None,
        mesh: str | None = None,
        publication_type: str | None = None,
        meaning: bool = True,
    ) -> Rows[results.SearchHit]:
        """Find papers by words and by meaning.

        Args:
            words: Any text.
            k: How many results.
            from_year: Published in or after.
            to_year: Published in or before.
            journal: A name, an abbreviation or an NLM id.
            mesh: Indexed with this term or one under it.
            publication_type: Such as Review.
            meaning: Use the text vectors too.
        """
        return services.search.search(
            self._context, words, k, from_year, to_year, journal, mesh, publication_type, meaning
        )

    def similar(
        self, *seeds: Ids, text: str | None = None, k: int = 10, by: str = "both", find: str | None = None
    ) -> Rows[results.SimilarPaper | results.SimilarTerm]:
        """Find the nearest papers or terms, with reasons.

        Args:
            seeds: PMIDs, document ids and MeSH terms, taken together.
            text: Free text, alone or beside the seeds.
            k: How many results.
            by: Which vectors to compare: text, graph or both.
            find: papers or terms. Default: terms if all seeds are.
        """
        return services.similar.similar(self._context, seeds, text, k, by, find)

    def suggest(self, relation: str, *papers: Ids, k: int = 10) -> Rows[results.Suggestion]:
        """Suggest missing citations, headings or journals, best first.

        Args:
            relation: cites, mesh or journal.
            papers: PMIDs and document ids.
            k: How many for each paper.
        """
        return services.suggest.suggest(self._context, relation, papers, k)

    @documents_arguments_of(Options)
    def train(
        self,
        name: str,
        examples: Table | None = None,
        dev: Table | None = None,
        mesh: Names = (),
        *,
        method: str | None = None,
        encoder: str | None = None,
        headings: bool | None = None,
        seed: int | None = None,
        inputs: Names | None = None,
        head: Names | None = None,
        combine: str | None = None,
        mask_entities: bool | None = None,
        max_tokens: int | None = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        neighbours: int | None = None,
        threshold: float | None = None,
    ) -> results.ClassifierReport:
        """Train a classifier on labelled PMIDs or documents.

        Args:
            name: The classifier.
            examples: A table with a labels column. Leave it out to train on the same examples again.
            dev: More labelled documents, to choose settings on.
            mesh: Label the graph's papers by the subtrees of these terms instead.
        """
        return services.train.train(self._context, name, examples, dev, mesh, Options.given_among(locals()))

    def predict(
        self,
        name: str,
        *documents: Table | Ids | AnyRow,
        papers: Ids = (),
        text: str | None = None,
        explain: bool = False,
        write: bool = False,
        csv: PathLike | None = None,
    ) -> Rows[results.Prediction]:
        """Classify papers, documents or text, in the order given.

        If some papers are not in the graph, the rest are classified and the error names the missing ones.

        Args:
            name: The classifier.
            documents: PMIDs, document ids and tables.
            papers: PMIDs and ids that are never taken for files.
            text: Free text to classify.
            explain: Add the words, terms and neighbours behind each prediction.
            write: Store the predictions on the papers.
            csv: Also save them in this file.
        """
        return services.predict.predict(self._context, name, documents, papers, text, explain, write, csv)

    def predict_all(self, name: str, explain: bool = False, ranked: bool = False) -> Iterator[results.Prediction]:
        """Classify every paper of the graph: a page at a time, or if `ranked`, all at once with the best first."""
        return services.predict.predict_all(self._context, name, explain, ranked)

    def save_predictions(
        self, name: str, write: bool = True, csv: PathLike | None = None, explain: bool = False
    ) -> results.PredictionCounts:
        """Classify every paper into the graph, a CSV file with the best first, or both."""
        return services.predict.save_all(self._context, name, write, csv, explain)

    def evaluate(self, name: str, examples: Table) -> results.EvaluationReport:
        """Score a classifier on labelled documents, beside its text-only baseline.

        Args:
            name: The classifier.
            examples: A table with a labels column.
        """
        return services.evaluate.classifier(self._context, name, examples)

    def classifiers(self) -> Rows[results.ClassifierReport]:
        """List the classifiers, with the reports from their training."""
        return services.classifiers.classifiers(self._context)

    def remove_classifier(self, name: str, with_labels: bool = False) -> results.RemovedClassifier:
        """Delete a classifier, and the predictions that it has stored on papers.

        Args:
            name: The classifier.
            with_labels: Delete the labels that it was given one by one too. Without this, having any is an error.
        """
        return services.remove.classifier(self._context, name, with_labels)

    def label(self, name: str, paper: Ids, labels: Names | None, replace: bool = True) -> None:
        """Save labels for the next training of a classifier, at once.

        Args:
            name: The classifier.
            paper: A PMID or document id, or a list of papers that get the same labels.
            labels: One or several. None takes them back.
            replace: Otherwise it is an error if a paper has been given other labels.
        """
        services.label.label(self._context, name, paper, labels, replace)

    def labels(self, name: str) -> Rows[results.Label]:
        """What `label` has saved, in the order of labelling."""
        return services.classifiers.labels(self._context, name)

    def next_to_label(self, name: str, k: int = 10, order: str | None = None) -> Rows[results.Prediction]:
        """Predictions for unlabelled papers: the "likeliest" of a task with two outcomes, or the most "uncertain"."""
        return services.label.next_to_label(self._context, name, k, order)

    def overview(self, k: int = 12) -> results.Overview:
        """Papers by year, and the `k` terms and journals with most papers."""
        return services.browse.overview(self._context, k)

    def most_cited(self, k: int = 10) -> Rows[results.CitedPaper]:
        """The loaded papers that the others cite most."""
        return services.browse.most_cited(self._context, k)

    def paper(self, paper: Id, k: int = 50) -> results.PaperPage:
        """One work with its headings, and up to `k` of its references and of its citers."""
        return services.browse.paper(self._context, paper, k)

    def papers(self, *papers: Ids, missing_ok: bool = False) -> Rows[results.Paper]:
        """Loaded papers with their abstracts and authors, in the order given. `missing_ok` passes over the others."""
        return services.browse.papers(self._context, papers, missing_ok)

    def mentions(self, text: str) -> Rows[results.Mention]:
        """The MeSH terms that a text spells out."""
        return services.browse.mentions(self._context, text)

    def neighbourhood(self, paper: Id, k: int = 40) -> results.Neighbourhood:
        """A work and up to `k` of its neighbours, with the links among them."""
        return services.browse.neighbourhood(self._context, paper, k)

    def term(self, term: str, subtree: bool = True, k: int = 20, skip: int = 0) -> results.TermPage:
        """A MeSH term by UI or name, with its places in the tree and its papers, newest first."""
        return services.browse.term(self._context, term, subtree, k, skip)

    def author(self, name: str, k: int = 20, skip: int = 0) -> results.AuthorPage:
        """The papers of all who have this name, newest first."""
        return services.browse.author(self._context, name, k, skip)

    def journal(self, journal: str, k: int = 20, skip: int = 0) -> results.JournalPage:
        """A journal by name, abbreviation or NLM id, with its papers, newest first."""
        return services.browse.journal(self._context, journal, k, skip)

    def find(self, kind: str, words: str = "", k: int = 20) -> Rows[results.NameMatch]:
        """Each "term", "author" or "journal" whose name has all the words, those with most papers first."""
        return services.browse.find(self._context, kind, words, k)

    def paper_map(self, by: str = "graph", k: int = 5000) -> results.PaperMap:
        """Up to `k` papers as points in named clusters, by t-SNE on their "graph" or "text" vectors."""
        return services.paper_map.paper_map(self._context, by, k)

    def status(self) -> results.Status:
        """Show how to connect, and what is loaded and embedded. It does not start the server."""
        return services.status.status(self._context)

    def db_start(self) -> results.Status:
        """Start the workspace's own server, as commands do when they need it."""
        return services.db.start(self._context)

    def db_stop(self) -> bool:
        """Stop the workspace's own server once no command is writing, and say whether it was running."""
        return services.db.stop(self._context)

    def db_backup(self, file: PathLike, replace: bool = False, files_only: bool = False) -> results.Backup:
        """Save the graph, runs, text vectors and classifiers in one zip file. The server stops meanwhile.

        Args:
            file: The zip file.
            replace: Overwrite it if it exists.
            files_only: Leave the graph out, as with NEO4J_URI.
        """
        return services.db.backup(self._context, _path(file), replace, files_only)

    def db_restore(self, file: PathLike, replace: bool = False) -> results.Restored:
        """Unpack a backup into a new workspace.

        Args:
            file: The zip file.
            replace: Discard what the workspace holds.
        """
        return services.db.restore(self._context, _path(file), replace)

    def demo(self) -> results.DemoReport:
        """Build a graph of 2,000 real papers, with a classifier."""
        return services.demo.demo(self._context)

    def app(self, port: int | None = None, host: str = "127.0.0.1") -> None:
        """Serve the browser app until interrupted.

        Args:
            port: Default: the first free one from 8501.
            host: The address to listen on. The app has no login.
        """
        services.app.serve(self.folder, host, port)


def _path(path: PathLike) -> Path:
    return Path(path).expanduser()
