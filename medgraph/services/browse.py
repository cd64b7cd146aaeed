"""What the app's pages show of papers, terms, authors and journals."""

from collections.abc import Iterable

from medgraph.errors import choose
from medgraph.graph import browse, lookup, summary
from medgraph.results import (
    AuthorPage,
    CitedPaper,
    JournalPage,
    Mention,
    NameMatch,
    Neighbourhood,
    Overview,
    Paper,
    PaperPage,
    Rows,
    TermPage,
)
from medgraph.services.arguments import Id, check_count, check_page, ids
from medgraph.services.context import Context


def overview(context: Context, k: int) -> Overview:
    check_count(k)
    return summary.overview(context.database(), k)


def most_cited(context: Context, k: int) -> Rows[CitedPaper]:
    check_count(k)
    return Rows(summary.most_cited(context.database(), k))


def paper(context: Context, name: Id, k: int) -> PaperPage:
    check_count(k)
    return browse.paper(context.database(), name, k)


def papers(context: Context, names: Iterable[object], missing_ok: bool) -> Rows[Paper]:
    database = context.database()
    return Rows(browse.papers(database, [paper.key for paper in lookup.papers(database, ids(names), missing_ok)]))


def mentions(context: Context, text: str) -> Rows[Mention]:
    from medgraph.services.dataset import vocabulary  # which no other page waits for

    terms = vocabulary(context)
    return Rows(
        Mention(start=start, end=end, ui=terms.uis[term], name=terms.names[term])
        for start, end, term in terms.mentions(text)
    )


def neighbourhood(context: Context, name: Id, k: int) -> Neighbourhood:
    check_count(k)
    return browse.neighbourhood(context.database(), name, k)


def term(context: Context, name: str, subtree: bool, k: int, skip: int) -> TermPage:
    check_page(k, skip)
    return browse.term(context.database(), name, subtree, k, skip)


def author(context: Context, name: str, k: int, skip: int) -> AuthorPage:
    check_page(k, skip)
    return browse.author(context.database(), name, k, skip)


def journal(context: Context, name: str, k: int, skip: int) -> JournalPage:
    check_page(k, skip)
    return browse.journal(context.database(), name, k, skip)


def find(context: Context, kind: str, words: str, k: int) -> Rows[NameMatch]:
    check_count(k)
    return Rows(browse.find(context.database(), choose("kind", kind, browse.KINDS), words, k))
