import json
import re
import signal
import subprocess
import sys

import pytest

from medgraph.errors import InputError, MedgraphError
from medgraph.graph import queries
from medgraph.graph.queries.schema_slots import of_link
from medgraph.schema import PAPER_LINKS
from tests.conftest import on_empty_server
from tests.fixtures import article, article_set, cli, cli_json, column, descriptor_set, write


@pytest.fixture(scope="module")
def graph(address, tmp_path_factory):
    folder = tmp_path_factory.mktemp("query")
    records = [
        article(
            1,
            "[red]x[/red] \u009b",
            None,
            ["A Roe", "B Li"],
            ["*D000003", "D000005"],
            [],
            2000,
            types=["Retracted Publication"],
        ),
        article(2, "Two", None, ["A Roe", "B Li", "C Wu"], ["D000002", "D000005"], [1, 90, 91], 2001),
        article(3, "Three", None, ["C Wu"], ["D000006"], [1, 90], 2001),
        article(4, "Four", None, [], ["D000010"], [3, 91], 2002),
        article(5, "Notice", None, [], [], [1], 2002, types=["Retraction of Publication"]),
    ]
    with on_empty_server(address, folder / "workspace") as workspace:
        workspace.load(write(folder, "a.xml", article_set(*records)), write(folder, "desc.xml", descriptor_set()))
        yield workspace


ANSWERS = [
    ("papers_under", {"term": "senility"}, ["pmid"], [(2,), (1,)]),
    ("papers_under", {"term": "d000002", "major": "yes"}, ["pmid"], [(1,)]),
    ("papers_under", {"term": "Vascular Diseases"}, ["pmid"], [(2,), (1,)]),  # Lacunar is not in this branch
    ("papers_under", {"term": "Nervous System Diseases"}, ["pmid"], [(3,), (2,), (1,)]),
    ("papers_under", {"term": "Malaria"}, ["pmid"], []),  # C011 is not under C01
    ("cocitation", {"pmid": 1}, ["pmid", "together"], [(90, 2), (91, 1)]),
    ("coupling", {"pmid": "PMID: 2", "limit": 2}, ["pmid", "shared"], [(3, 2), (4, 1)]),
    ("coauthors", {"name": "A Roe"}, ["name", "papers"], [("B Li", 2), ("C Wu", 1)]),
    ("cooccurring_terms", {"term": "Stroke"}, ["name", "papers"], [("Alzheimer Disease", 1), ("Dementia", 1)]),
    ("term_trend", {"term": "Stroke"}, ["year", "papers", "share"], [(2000, 1, 1.0), (2001, 2, 1.0)]),
    ("term_trend", {"term": "Stroke", "subtree": False}, ["year", "share"], [(2000, 1.0), (2001, 0.5)]),
    ("most_cited", {"limit": 2}, ["pmid", "citations"], [(1, 3), (90, 2)]),
    ("most_cited", {"loaded": True}, ["pmid"], [(1,), (3,)]),
    (
        "citation_path",
        {"from": 5, "to": 4},
        ["pmid", "next"],
        [(5, "cites"), (1, "is cited by"), (3, "is cited by"), (4, None)],
    ),
    ("citation_path", {"from": 1, "to": 1}, ["pmid"], []),
    ("citing_retracted", {}, ["pmid", "retracted_pmid"], [(3, 1), (2, 1)]),
]


@pytest.mark.parametrize(("name", "parameters", "columns", "expected"), ANSWERS)
def test_named_query(graph, name, parameters, columns, expected):
    assert [tuple(row[key] for key in columns) for row in graph.query(name, parameters)] == expected


def test_every_named_query_is_listed_and_tested(graph):
    assert {row["name"] for row in cli_json("query")} == {name for name, *_ in ANSWERS} | {"nearest_papers"}


@pytest.mark.parametrize(
    ("query", "parameters", "message"),
    [
        ("cocitations", {}, "Unknown query 'cocitations'. Choose from"),
        ("coupling", {}, "needs -p pmid="),
        ("coupling", {"pmid": 777}, "Not in the graph: 777"),
        ("coupling", {"pmid": 1, "limit": "few"}, "type integer"),
        ("coupling", {"pmid": 1, "top": 3}, "no parameter 'top'"),
        ("papers_under", {"term": "' OR 1=1 //"}, "No MeSH term"),
        ("MATCH (n RETURN n", {}, "Invalid input"),
        ("RETURN $x", {}, "parameter"),
        ("RETURN $x", {"x": 10**30}, "64-bit integers"),
    ],
)
def test_wrong_query(graph, query, parameters, message):
    with pytest.raises(InputError, match=message):
        graph.query(query, parameters)


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:X)",
        "MATCH (n) DETACH DELETE n",
        "CYPHER 25 MATCH (n) SET n.x = 1",
        "PROFILE CREATE (:X)",
        "CREATE INDEX FOR (n:X) ON n.x",
        "SHOW USERS",
        "CALL db.clearQueryCaches()",
        "CALL dbms.listConfig()",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-0'",
        "LOAD CSV FROM 'file:///a.csv' AS row RETURN row",
        "RETURN COUNT { LOAD CSV FROM 'file:///a.csv' AS row RETURN row } AS n",
    ],
)
def test_queries_only_read(graph, query):
    with pytest.raises(InputError, match=r"read-only|conflicting|PROFILE"):
        graph.query(query)
    assert column(graph, "MATCH (n) RETURN [count(n.x), count(n.title), COUNT { (:X) }]") == [[0, 5, 0]]


def test_limits_and_values(graph):
    rows = graph.query("UNWIND range(1, 5) AS n RETURN n;", max_rows=2)
    assert (rows, rows.truncated, rows.columns) == ([{"n": 1}, {"n": 2}], True, ["n"])
    with pytest.raises(MedgraphError, match="timeout"):
        graph.query("UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a * b)", timeout=0.2)
    assert "Paper" in column(graph, "CALL db.labels()")
    query = "MATCH path = ({id: $id})-[:IN_YEAR]->() RETURN path, date('2020-01-02') AS day, $n AS n, 0.0 / 0 AS nan"
    (row,) = cli_json("query", query, "-p", 'id="2"', "-p", "n=3")
    assert (row["day"], row["n"], row["nan"], row["path"]["nodes"][0]["title"]) == ("2020-01-02", 3, None, "Two")
    assert json.dumps(row["path"]["relationships"][0]["_type"]) == '"IN_YEAR"'


def test_tables_show_text_as_typed(graph):
    result = cli("query", "MATCH (p:Paper {pmid: 1}) RETURN p.title AS text")
    assert result.stdout == "text\n[red]x[/red]\n"


def test_write_and_search_before_embedding(graph):
    assert cli_json("query", "--write", "CREATE (n:Mine) DELETE n RETURN 1 AS done") == [{"done": 1}]
    assert [row["pmid"] for row in graph.search("three")] == [3]
    with pytest.raises(InputError, match="Run `medgraph embed`"):
        graph.similar(1)


def test_a_write_that_fails_past_the_rows_shown_is_an_error(graph):
    result = cli("query", "--write", "--max-rows", 2, "UNWIND range(1, 5000) AS i CREATE (:Y) RETURN 1 / (5000 - i)")
    assert (result.returncode, "by zero" in result.stderr, column(graph, "RETURN COUNT { (:Y) }")) == (1, True, [0])
    assert graph.query("UNWIND range(1, 5000) AS i CREATE (:Y) RETURN i", write=True, max_rows=2).truncated
    assert column(graph, "RETURN COUNT { (:Y) }") == [5000]
    graph.query("MATCH (y:Y) CALL (y) { DELETE y } IN TRANSACTIONS OF 1000 ROWS", write=True)
    assert column(graph, "RETURN COUNT { (:Y) }") == [0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_write_is_rolled_back(graph, stop):
    def running():
        return column(graph, "SHOW TRANSACTIONS YIELD currentQuery AS q WHERE q STARTS WITH 'CREATE (:Z)' RETURN q")

    size = 10**6 if stop == signal.SIGINT else 5000  # nobody is left to stop a killed one, so it must end by itself
    query = f"CREATE (:Z) WITH 1 AS one UNWIND range(1, {size}) AS a UNWIND range(1, {size}) AS b RETURN sum(a * b % 7)"
    process = subprocess.Popen(
        [sys.executable, "-m", "medgraph", "query", "--write", "--timeout", "100", query],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it as ignored
    )
    while not running():
        assert process.poll() is None
    process.send_signal(stop)
    assert (b"Traceback" not in process.communicate(timeout=60)[1], process.returncode != 0) == (True, True)
    while running():
        assert stop == signal.SIGKILL
    assert column(graph, "MATCH (z:Z) RETURN z") == []


def test_plans_and_mistakes_are_the_users_own(graph):
    explained, profiled = (graph.query(f"// mine\n{mode} MATCH (p:Paper) RETURN p") for mode in ("explain", "PROFILE"))
    assert [row["operator"] for row in explained][-1] == "NodeByLabelScan"
    assert ("rows" in explained[0], profiled[-1]["rows"], profiled[-1]["db_hits"] > 0) == (False, 5, True)
    for query, place in (
        ("MATCH (n RETURN n", "line 1, column 10"),
        ("PROFILE MATCH (n RETURN n", "line 1, column 18"),
    ):
        with pytest.raises(InputError, match=place) as raised:
            graph.query(query)
        assert f'"{query}"' in str(raised.value) and "EXPLAIN" not in str(raised.value)
    assert "Papre" in cli("query", "MATCH (p:Papre) RETURN p").stderr


def test_the_queries_are_cypher_25_with_nothing_deprecated_but_id(graph):
    """`id()` numbers the nodes for the export, which `elementId()` cannot."""
    assert column(graph, "RETURN 1 AS one NEXT RETURN one") == [1]
    slots = {"label": "Paper", "type": "CITES", "types": "CITES", "names": "[n.name]", "dimension": "3"}
    slots |= {"pattern": "(:Paper)", **dict.fromkeys(("key", "name", "property"), "name")}
    apart = ("create_schema", "nearest_keys", "link_papers")
    texts = [queries.text(name, **slots) for name in queries.templates() if name[0] != "_" and name not in apart]
    texts += [queries.text("link_papers", **of_link(link)) for link in PAPER_LINKS.values()]
    with graph._context.database().session(warnings=True) as session:
        summaries = [session.run(f"EXPLAIN {text}").consume() for text in texts]
    notices = [
        it for summary in summaries for it in summary.gql_status_objects if it.raw_classification == "DEPRECATION"
    ]
    assert {re.search(r"(\w+) is deprecated", it.status_description)[1] for it in notices} == {"id"}
