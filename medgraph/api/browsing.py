"""What the app's pages show."""

from medgraph.api.base import Base, Row, check_count
from medgraph.errors import InputError, choose


class Browsing(Base):
    def overview(self, k: int = 12) -> Row:
        """Papers by year, and the terms and journals with most papers."""
        check_count(k)
        return self._database().run("overview", k=k)[0]

    def paper(self, paper: str | int, k: int = 50) -> Row:
        """One work with its headings, and up to `k` of its references and of its citers."""
        from medgraph import browsing

        check_count(k)
        return browsing.paper(self._database(), paper, k)

    def papers(self, *papers: str | int) -> list[Row]:
        """Loaded papers with their abstracts and authors, in the order given."""
        from medgraph.graph import lookup

        database = self._database()
        return database.run("papers_in_full", ids=[paper["id"] for paper in lookup.papers(database, papers)])

    def mentions(self, text: str) -> list[Row]:
        """The MeSH terms that a text spells out, each with its `start` and `end`."""
        terms = self._vocabulary()
        return [
            {"start": start, "end": end, "ui": terms.uis[term], "name": terms.names[term]}
            for start, end, term in terms.mentions(text)
        ]

    def neighbourhood(self, paper: str | int, k: int = 40) -> Row:
        """A work and up to `k` of its neighbours as `nodes`, the `links` among them, and how many are `hidden`."""
        from medgraph import browsing

        check_count(k)
        return browsing.neighbourhood(self._database(), paper, k)

    def term(self, term: str, subtree: bool = True, k: int = 20, skip: int = 0) -> Row:
        """A MeSH term by UI or name, with its places in the tree and its papers, newest first."""
        from medgraph import browsing

        _check_page(k, skip)
        return browsing.term(self._database(), term, subtree, k, skip)

    def author(self, name: str, k: int = 20, skip: int = 0) -> Row:
        """The papers of all who have this name, newest first."""
        from medgraph import browsing

        _check_page(k, skip)
        return browsing.author(self._database(), name, k, skip)

    def journal(self, journal: str, k: int = 20, skip: int = 0) -> Row:
        """A journal by name, abbreviation or NLM id, with its papers, newest first."""
        from medgraph import browsing

        _check_page(k, skip)
        return browsing.journal(self._database(), journal, k, skip)

    def find(self, kind: str, words: str = "", k: int = 20) -> list[Row]:
        """Each "term", "author" or "journal" whose name has all the words, those with most papers first."""
        from medgraph import browsing

        check_count(k)
        return browsing.find(self._database(), choose("kind", kind, browsing.KINDS), words, k)

    def paper_map(self, by: str = "graph", k: int = 5000) -> Row:
        """Up to `k` `papers` of the `total`, each with `x`, `y` and a `cluster`, from "graph" or "text" vectors."""
        from medgraph import mapping

        check_count(k)
        by, database = choose("kind of vector", by, ("graph", "text")), self._database()
        version = self._run_folder(), k
        return self._kept(f"map by {by}", version, lambda: mapping.paper_map(database, self._run(), by, k))


def _check_page(k: int, skip: int) -> None:
    check_count(k)
    if skip < 0:
        raise InputError(f"skip must be 0 or more, not {skip}.")
