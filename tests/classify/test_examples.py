"""Reading labelled documents, matching MeSH terms, and the arithmetic of reports."""

import csv
import io
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as peer
from sklearn.kernel_ridge import KernelRidge
from sklearn.tree import ExtraTreeRegressor

from medgraph.classify import metrics
from medgraph.classify.calibration import Calibrator
from medgraph.classify.corpus import Task
from medgraph.classify.ensemble import ridge
from medgraph.classify.ensemble.keywords import Forest
from medgraph.classify.labels import task_of, unify
from medgraph.classify.options import Options
from medgraph.classify.vocabulary import Term, Vocabulary
from medgraph.downloads import to_csv, to_ris
from medgraph.errors import InputError
from medgraph.ingest import examples
from tests.fixtures import MESH, article, article_set, read, write

TERMS = Vocabulary.of(
    [Term(ui, name, terms, trees) for ui, (name, trees, terms) in MESH.items()]
    + [Term("D1", "Lymphoma, B-Cell"), Term("D2", "Lymphoma"), Term("D3", "Tumors"), Term("D4", "Sjogren's Syndrome")]
)


def mentioned(text):
    return [(text[start:end], TERMS.names[term]) for start, end, term in TERMS.mentions(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A B-cell LYMPHOMA.", [("B-cell LYMPHOMA", "Lymphoma, B-Cell")]),
        ("lymphoma, B cell", [("lymphoma, B cell", "Lymphoma, B-Cell")]),
        ("the B cell. Lymphomas", [("Lymphomas", "Lymphoma")]),
        ("antimalarial proinsulin heatstroke", []),
        (
            "İ😀 Alzheimer\u2019s disease; senility",
            [("Alzheimer\u2019s disease", "Alzheimer Disease"), ("senility", "Dementia")],
        ),
        ("tumour in Sjögren syndrome", [("tumour", "Tumors"), ("Sjögren syndrome", "Sjogren's Syndrome")]),
    ],
)
def test_mentions(text, expected):
    assert mentioned(text) == expected


@given(st.text(), st.text())
def test_a_mention_is_found_amid_any_text(before, after):
    assert ("Lacunar strokes", "Stroke, Lacunar") in mentioned(f"{before} . Lacunar strokes . {after}")


def test_ancestors_go_by_tree_number():
    above = {TERMS.names[row] for row in TERMS.ancestors[[TERMS.rows["D000006"]]].indices}
    assert above == {"Stroke, Lacunar", "Stroke", "Nervous System Diseases"}


words = st.text("abcé ,\"'", min_size=1, max_size=12).map(lambda it: "x" + " ".join(it.split()) + "y")


@given(st.lists(st.tuples(words, words, st.lists(words, max_size=3)), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_every_table_format_gives_the_same_entries(tmp_path_factory, rows, separator):
    folder, text = tmp_path_factory.mktemp("examples"), io.StringIO()
    cells = [["ID", "Text", "Label"], *([id, body, "; ".join(labels)] for id, body, labels in rows)]
    csv.writer(text, delimiter=separator).writerows([["My review"], [], *cells])
    book = openpyxl.Workbook()
    for line in [["Title", "My review"], *cells]:
        book.active.append(line)
    book.save(folder / "a.xlsx")
    records = [{"id": id, "text": body, "labels": labels} for id, body, labels in rows]
    files = [write(folder, "a.csv", text.getvalue()), write(folder, "a.jsonl", "\n".join(map(json.dumps, records)))]
    for found in (*map(examples.read, [*files, folder / "a.xlsx"]), examples.from_rows(records)):
        assert [(it.id, it.fields["abstract"], it.labels or []) for it in found] == rows


def test_ids_stay_as_given(tmp_path):
    rows = [
        {"id": "0007", "text": "a"},
        {"pmid": "PMID: 12"},
        {"pmid": 13},
        {"id": "W1", "pmid": "14"},
        {"id": 0, "text": "b"},
    ]
    assert [(it.id, it.keys[0]) for it in examples.from_rows(rows)] == [
        ("0007", "doc:0007"), ("PMID: 12", "12"), (13, "13"), ("W1", "14"), (0, "doc:0")
    ]  # fmt: skip
    (from_pandas,) = examples.from_rows([{"id": np.nan, "pmid": 15.0, "title": np.nan}])
    assert (from_pandas.id, from_pandas.keys, from_pandas.fields) == (15, ["15"], {})
    (record,) = examples.read(write(tmp_path, "a.xml", article_set(article(5, authors=["A Roe"], mesh=["D000007"]))))
    assert (record.id, record.fields["authors"], record.fields["headings"]) == ("5", ["A Roe"], ["Malaria"])


def test_labels_as_people_type_them(tmp_path):
    table = (
        'text,label\na,Included\nb,included \nc,included\nd,none\ne,1.0\nf,NA\ng,"included, none"\nh,"Lymphoma, B"\n'
    )
    found = unify([it.labels for it in examples.read(write(tmp_path, "a.csv", table))])
    assert found == [["included"]] * 3 + [["none"], ["1"], None, ["included", "none"], ["Lymphoma, B"]]
    assert (task_of([["a"], ["b"]]).multilabel, task_of([["a"], []]).multilabel) == (False, True)


def test_loading_still_ignores_labels(tmp_path):
    path = write(tmp_path, "a.csv", "id,title,label,labels\n1,T,a,b\n")
    assert [row["title"] for row in read(path)] == ["T"]
    with pytest.raises(InputError, match=r"a\.csv: two columns are both read as 'labels'"):
        examples.read(path)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"method": "svm"}, "Unknown method 'svm'"),
        ({"epochs": 3}, "epochs is an option of the method literature-graph"),
        ({"method": "literature-graph", "inputs": "text", "head": "token"}, "add 'paper'"),
        ({"method": "GAT", "neighbours": 0}, "neighbours must be from 1"),
    ],
)
def test_wrong_options(given, message):
    with pytest.raises(InputError, match=message):
        Options.of(given)


def test_scores_are_scikit_learns():
    random = np.random.default_rng(0)
    truth, probabilities = np.eye(2, dtype=bool)[(random.random(300) < 0.2).astype(int)], random.random(300).round(1)
    probabilities = np.clip(probabilities * 0.7 + 0.33 * truth[:, 1], 0, 1)
    both = np.stack([1 - probabilities, probabilities], 1)
    report = metrics.report(Task(["no", "yes"], False), truth, 1, (both, 0.5), (both[::-1], 0.5))
    true, given = truth.argmax(1), both.argmax(1)
    expected = {
        "accuracy": peer.accuracy_score(true, given),
        "macro_f1": peer.f1_score(true, given, average="macro"),
        "average_precision": peer.average_precision_score(true, probabilities),
    }
    for name, value in expected.items():
        assert report[name] == pytest.approx(value, abs=1e-4)
        assert report["intervals"][name][0] < value < report["intervals"][name][1]
    assert [[*row.values()] for row in report["confusion"].values()] == peer.confusion_matrix(true, given).tolist()
    assert report["screening"][-1]["papers_read"] == (probabilities >= probabilities[truth[:, 1]].min()).sum()
    assert report["gain_intervals"]["average_precision"][0] > 0


def test_the_stack_calibrates_and_drops_noise():
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, 5000, 1))
    probabilities = 1 / (1 + np.exp(1 - 2 * signal))
    stack = Calibrator.fit(
        Task(["a"], True), [noise, 30 * signal + 7], (random.random((5000, 1)) < probabilities).astype("f4")
    )
    assert np.abs(stack([noise, 30 * signal + 7]) - probabilities).mean() < 0.015


@pytest.mark.parametrize("gram_up_to", [0, 1000])
def test_ridge_is_scikit_learns(monkeypatch, gram_up_to):
    monkeypatch.setattr(ridge, "GRAM_UP_TO", gram_up_to)
    random = np.random.default_rng(0)
    dense, thin = (
        random.normal(size=(80, 5)).astype("f4"),
        sparse.random_array((80, 200), density=0.03, dtype="f4", rng=0),
    )
    targets, folds = (dense[:, :2] > 0).astype("f4"), np.arange(80) % 5
    tables, held_out = ridge.fit([dense, thin.tocsr()], np.array([1, 4], "f4"), targets, folds)
    x, y = np.hstack([dense, 2 * thin.toarray()]), targets - targets.mean(0)
    assert dense @ tables[0] + thin @ tables[1] == pytest.approx(KernelRidge().fit(x, y).predict(x), abs=0.02)
    assert held_out[folds == 0] == pytest.approx(
        KernelRidge().fit(x[folds > 0], y[folds > 0]).predict(x[folds == 0]), abs=0.02
    )
    useful, useless = ridge.kernel_weights([ridge.gram(dense), ridge.gram(thin.tocsr())], [1, 1], targets)
    assert useful * dense.var() * 5 > useless * 200 * thin.toarray().var()


def test_saved_trees_are_scikit_learns():
    counts = sparse.random_array((200, 12), density=0.4, dtype="f4", rng=0).tocsr()
    table, columns = counts.toarray(), np.array([7, 2, 9, 4])
    trees = [
        ExtraTreeRegressor(min_samples_leaf=3, random_state=seed).fit(table[:, columns], table[:, 2] > 0.3)
        for seed in range(4)
    ]
    expected = np.mean([tree.predict(table[:, columns]) for tree in trees], 0)
    assert Forest.of([(columns, tree.tree_) for tree in trees]).shares(counts) == pytest.approx(expected, abs=1e-6)


def test_downloads_keep_text_as_text():
    rows = [
        {
            "id": "-1",
            "title": "=SUM(A1)\nER  - ",
            "year": -3,
            "labels": ["@a", "b"],
            "scores": {"=x": 0.5},
            "authors": ["Ada B Roe"],
        }
    ]
    header, line = csv.reader(io.StringIO(to_csv(rows)))
    assert (line[:4], header[-1]) == (["'-1", "'=SUM(A1)\nER  - ", "-3", "'@a; b"], "score =x")
    assert to_ris(rows).splitlines()[:3] == ["TY  - JOUR", "TI  - =SUM(A1) ER -", "AU  - Roe, Ada B"]
