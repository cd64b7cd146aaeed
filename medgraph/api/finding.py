"""Asking the graph."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from medgraph import cypher
from medgraph.api.base import Base, Row, check_count
from medgraph.errors import InputError, choose
from medgraph.progress import log

if TYPE_CHECKING:
    from medgraph.graph.user_queries import Rows


class Finding(Base):
    def query(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        write: bool = False,
        timeout: float | None = None,
        max_rows: int | None = None,
    ) -> "Rows":
        """Run Cypher, or one of `named_queries`. It can only read the graph unless `write` is set."""
        from medgraph.graph import lookup, user_queries

        values, name, named = dict(parameters or {}), query.strip().replace("-", "_"), None
        if name.isidentifier() or not name:
            named = cypher.named()[choose("query", name, cypher.named())]
            query, values = named.text, named.bind(values)
        database = self._database()
        for parameter in named.parameters if named else ():
            values[parameter.name] = lookup.argument(database, parameter.type, values[parameter.name])
        limits = user_queries.Limits(timeout, max_rows)
        with self._writing() if write else nullcontext():
            if write:
                database.claim()
                database.touch()
            rows = user_queries.run(database, query, values, write, limits)
        rows.warnings = () if named else rows.warnings
        return rows

    @staticmethod
    def named_queries() -> list[cypher.NamedQuery]:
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
    ) -> list[Row]:
        """Papers by words and by meaning. Any text is a valid search. `mesh` includes the terms under it."""
        from medgraph import searching, space

        check_count(k)
        database = self._database()
        filters = searching.Filters(from_year, to_year, journal, mesh, publication_type)
        if meaning and database.marker().get("embedding_run"):
            return space.consult(
                database, self._store.runs, lambda it: searching.search(database, it, words, filters, k)
            )
        if meaning:
            log.info("Searching by words alone; `medgraph embed` adds search by meaning.")
        return searching.search(database, None, words, filters, k)

    def similar(
        self,
        *seeds: str | int,
        text: str | None = None,
        k: int = 10,
        by: str = "both",
        find: str | None = None,
    ) -> list[Row]:
        """What is nearest to papers, MeSH terms and free text, taken together, with reasons.

        `by` is "text", "graph" or "both". `find` is "papers" or "terms"; by default terms if all seeds are terms.
        """
        from medgraph import similarity, space
        from medgraph.graph import lookup

        check_count(k)
        by, text = choose("comparison", by, similarity.KINDS), (text or "").strip() or None
        if not (seeds or text):
            raise InputError("Give at least one PMID, document id or MeSH term, or some --text.")
        database = self._database()
        found = lookup.seeds(database, seeds)
        find = find or ("terms" if not text and all("ui" in seed for seed in found) else "papers")
        among = "paper" if choose("kind of result", find, ("papers", "terms")) == "papers" else "mesh"
        return space.consult(
            database, self._store.runs, lambda it: similarity.similar(database, it, found, text, among, by, k)
        )

    def suggest(self, relation: str, *papers: str | int, k: int = 10) -> list[Row]:
        """Each paper's likeliest missing links, best first. `relation` is "cites", "mesh" or "journal"."""
        from medgraph import suggesting
        from medgraph.embed.suggestions import TARGETS, Ranker
        from medgraph.graph import lookup

        check_count(k)
        relation, database = choose("relation", relation, TARGETS), self._database()
        found = lookup.papers(database, dict.fromkeys(papers))
        ranker = self._kept("ranker", self._run_folder(), lambda: Ranker(self._run()))
        return suggesting.suggest(database, ranker, relation, found, k)
