"""search, similar, suggest, evaluate and export, on three topics that are easy to tell apart."""

import runpy
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from medgraph.errors import InputError
from medgraph.graph.database import Database
from tests.fixtures import cli, cli_json, column

EXAMPLES = Path(__file__).parents[2] / "examples"


def topics(rows, key="pmid"):
    return {row[key] % 3 for row in rows}


def test_vectors_are_on_papers_and_on_terms_in_use(embedded):
    run = embedded.run()
    (row,) = embedded.query(
        "MATCH (p:Paper {pmid: 7}) RETURN p.text_embedding AS t, p.graph_embedding AS g, p.embedding_run AS r"
    )
    (node,) = run.triples.rows_of(["7"], "paper")
    assert (row["t"], row["g"], row["r"]) == (
        run.text_embedding[node].tolist(),
        run.graph_embedding[node].tolist(),
        run.id,
    )
    assert column(embedded, "MATCH (p:Paper) RETURN count(p.graph_embedding)") == [120]
    assert column(embedded, "MATCH (m:Mesh) WHERE m.text_embedding IS NULL RETURN m.ui ORDER BY m.ui") == [
        "C000001",
        "D000006",
        "D000008",
        "D000010",
    ]
    assert column(embedded, "MATCH (w:Work) WHERE NOT w:Paper RETURN count(w.graph_embedding)") == [0]
    status = cli_json("status")
    assert (status["vectors"], status["model"], status["embedding_run"], status["papers"]) == (
        "current",
        "TransE",
        run.id,
        120,
    )


@pytest.mark.parametrize("by", ["text", "graph", "both"])
def test_similar_papers(embedded, by):
    rows = embedded.similar(30, 33, by=by)
    assert (len(rows), topics(rows)) == (10, {0})
    assert not {30, 33} & {row["pmid"] for row in rows}
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)


def test_similar_agrees_with_exact_search_and_with_cypher(embedded):
    run = embedded.run()
    papers = run.triples.span("paper")
    table = run.graph_embedding[papers] / np.linalg.norm(run.graph_embedding[papers], axis=1, keepdims=True)
    cosines = table @ table[run.triples.rows_of(["30"], "paper")[0] - papers.start]
    exact = run.triples.keys_at(np.argsort(-cosines)[1:6] + papers.start)
    rows = cli_json("similar", 30, "--by", "graph", "-k", 5)
    assert [row["id"] for row in rows] == exact == column(embedded, "nearest_papers", pmid=30, limit=5)
    assert rows[0]["score"] == pytest.approx(np.sort(cosines)[-2], abs=1e-3)


def test_similar_gives_true_reasons(embedded):
    shared = {row["id"]: row["shared"] for row in embedded.query("coupling", {"pmid": 30, "limit": 200})}
    together = {row["id"]: row["together"] for row in embedded.query("cocitation", {"pmid": 30, "limit": 200})}
    rows = embedded.similar(30, k=20)
    for row in rows:
        assert (row["shared_references"], row["shared_citers"]) == (
            shared.get(row["id"], 0),
            together.get(row["id"], 0),
        )
        assert row["shared_terms"] == ["Alzheimer Disease"]
    assert any("shared reference" in reason for row in rows for reason in row["reasons"])
    assert any(row["shared_authors"] for row in rows)


def test_similar_to_text_and_terms(embedded):
    assert topics(embedded.similar(text="tropical infection spread by insects")) == {1}
    assert topics(embedded.similar("malaria", find="papers")) == {1}
    assert topics(embedded.similar("insulin zeta", find="papers")) == {2}  # no paper has it, so it is encoded now
    assert embedded.similar("D000003", k=1, by="text")[0]["name"] == "Dementia"
    assert embedded.similar(30, find="terms", k=1)[0]["reasons"] == ["indexes a seed"]


def test_wrong_seeds(embedded):
    result = cli("similar", 30, 777, 9000)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: Not in the graph: 777, 9000.")
    for seeds, options, message in [
        ((), {}, "at least one"),
        ((1,), {"k": 0}, "k must"),
        ((), {"text": "a", "by": "graph"}, "No graph vector"),
    ]:
        with pytest.raises(InputError, match=message):
            embedded.similar(*seeds, **options)


def test_search_fuses_words_and_meaning(embedded):
    rows = embedded.search("forgetfulness in old age")
    assert (topics(rows), {tuple(row["found_by"]) for row in rows}) == ({0}, {("meaning",)})
    assert embedded.search("47", meaning=False)[0]["pmid"] == 47
    assert cli_json("search", "mosquitoes")[0]["found_by"] == ["words", "meaning"]


def test_search_filters(embedded):
    def found(**filters):
        return {row["pmid"] for row in embedded.search("mosquito", k=200, **filters)}

    assert found(from_year=1991, to_year=1991) == {5, 6, 7, 8, 9}
    assert found(mesh="Dementia") == found(journal="j 0") == set(range(3, 121, 3))
    assert found(publication_type="review", journal="J1") == {10, 40, 70, 100}
    with pytest.raises(InputError, match="No journal"):
        found(journal="Unheard of")


@settings(max_examples=40)
@given(st.text(st.sampled_from(list('+-&|!(){}[]^"~*?:\\/ a<')) | st.characters(codec="utf-8")))
@example("IL-6 (p<0.05) AND")
@example("title:* OR NOT")
@example("a-b " * 5 + " ".join(f"w{n}-x{n}-y{n}" for n in range(2000)))
def test_any_text_is_a_valid_search(embedded, words):
    assert len(embedded.search(f"{words} amyloid", k=3)) == 3


def test_suggest(embedded):
    rows = cli_json("suggest", "cites", 100, 101, "-k", 3)
    assert [row["pmid"] for row in rows] == [100] * 3 + [101] * 3
    assert all(row["target"] % 3 == row["pmid"] % 3 and row["target"] <= 120 for row in rows)
    everything = {row["target"] for row in embedded.suggest("cites", 100, k=500)}
    assert everything == set(range(1, 121)) - {
        100,
        *column(embedded, "MATCH ({id: '100'})-[:CITES]->(w) RETURN w.pmid"),
    }
    assert "D000007" not in [row["target"] for row in embedded.suggest("mesh", 100)]
    assert {row["target"] for row in embedded.suggest("journal", 100)} == {"J0", "J2"}
    with pytest.raises(InputError, match="Unknown relation"):
        embedded.suggest("authors", 1)


def test_evaluate_links(embedded):
    before = embedded.run().id
    rows = embedded.evaluate_links(epochs=3)
    assert {row["method"] for row in rows} == {"TransE", "text cosine", "popularity"}
    journal = next(row for row in rows if (row["relation"], row["method"]) == ("PUBLISHED_IN", "text cosine"))
    assert (journal["links"], journal["hits@1"], journal["map@30"]) == (1, 1, 1)
    assert embedded.run().id == before


def test_exports_feed_pandas_pykeen_and_pyg(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr("medgraph.services.export._PAGE", 50)
    counts = cli_json("export", "triples", tmp_path)
    assert (
        counts["triples"]
        == column(embedded, "MATCH (a)-[r]->() WHERE a.graph_embedding IS NOT NULL RETURN count(r)")[0]
    )
    embedded.export_vectors(tmp_path)
    vectors = pq.read_table(tmp_path / "vectors.parquet").to_pandas().set_index(["type", "key"])
    stored = column(embedded, "MATCH (p:Paper {pmid: 7}) RETURN p.graph_embedding")[0]
    assert vectors.loc["paper", "7"]["graph_embedding"].tolist() == stored
    assert vectors.loc["journal", "J0"]["text_embedding"] is None

    result = runpy.run_path(str(EXAMPLES / "pykeen_pipeline.py"))["train"](tmp_path, epochs=1)
    assert result.training.num_entities == counts["nodes"]
    data = runpy.run_path(str(EXAMPLES / "pyg_heterodata.py"))["load"](tmp_path)
    assert data.validate()
    assert (data["paper"].x.shape, data.num_edges) == ((120, 384), counts["triples"])


def test_vector_indexes_are_not_quantized(embedded, address):
    with Database(address) as database, database.session() as session:
        options = session.run("SHOW VECTOR INDEXES YIELD options").value()
    assert [it["indexConfig"]["vector.quantization.type"] for it in options] == ["NONE"] * 4
