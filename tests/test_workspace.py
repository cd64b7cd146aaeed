"""The API as a notebook uses it."""

import inspect
import typing
from dataclasses import fields

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from typeguard import CollectionCheckStrategy, check_type

from medgraph import Workspace
from medgraph.classify.options import Options
from medgraph.common import docstrings
from medgraph.downloads import to_csv, to_ris
from medgraph.embed.offline import train_folder
from medgraph.embed.settings import Settings
from medgraph.errors import InputError
from tests.fixtures import labelled


@pytest.mark.parametrize(
    ("function", "settings"),
    [
        (function, Settings)
        for function in (Workspace.embed, Workspace.evaluate_links, Workspace.export_triples, train_folder)
    ]
    + [(Workspace.train, Options)],
)
def test_every_setting_is_a_keyword_that_help_describes(function, settings):
    keywords = [name for name, it in inspect.signature(function).parameters.items() if it.kind == it.KEYWORD_ONLY]
    assert keywords == [field.name for field in fields(settings)]
    assert docstrings.arguments(function).keys() == inspect.signature(function).parameters.keys() - {"self"}


def test_results_have_the_keys_and_types_that_they_declare(browsable, tmp_path):
    browsable.label("topics", 40, "t1")
    calls = [
        ("status",),
        ("db_start",),
        ("overview",),
        ("most_cited",),
        ("paper", 500),
        ("paper", 9001),
        ("papers", 1, 500),
        ("mentions", "Senility and malaria"),
        ("neighbourhood", 7),
        ("term", "Stroke"),
        ("author", "Ada Topic1x1"),
        ("journal", "J1"),
        ("find", "term", "stroke"),
        ("paper_map",),
        ("search", "malaria"),
        ("similar", 7),
        ("similar", "Malaria"),
        ("suggest", "cites", 70),
        ("suggest", "mesh", 70),
        ("evaluate_links",),
        ("export_triples", tmp_path / "out"),
        ("export_vectors", tmp_path / "out"),
        ("train", "two", [{"pmid": n, "labels": "no" if n % 3 else "yes"} for n in range(1, 30)]),
        ("evaluate", "topics", labelled(25, 60)),
        ("classifiers",),
        ("predict", "topics", 7, {"text": "Malaria"}),
        ("save_predictions", "two"),
        ("next_to_label", "topics"),
        ("labels", "topics"),
        ("remove_classifier", "two"),
        ("db_backup", tmp_path / "backup.zip", False, True),
    ]
    for name, *arguments in calls:
        method = getattr(browsable, name)
        result = method(*arguments, **({"explain": True} if name == "predict" else {}))
        declared = typing.get_type_hints(method)["return"]
        if typing.get_origin(declared):
            assert type(result) is typing.get_origin(declared) and len(result.to_pandas()) == len(result) > 0, name
            declared = list[typing.get_args(declared)[0]]
        check_type(result, declared, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)


@pytest.mark.parametrize(
    "ids", [[4, "7"], (4, 7), np.array([4, 7]), pd.Series([4.0, 7.0]), pd.Index(["4", "7"]), range(4, 8, 3)]
)
def test_ids_come_in_any_list(browsable, ids):
    assert browsable.papers(ids) == browsable.papers(4, np.int64(7))
    assert browsable.similar(ids) == browsable.similar(4, 7)
    assert browsable.suggest("cites", ids) == browsable.suggest("cites", 4, 7)
    assert [row["pmid"] for row in browsable.predict("topics", ids, papers=ids)] == [4, 7, 4, 7]
    browsable.label("listed", ids, "yes")
    assert browsable.labels("listed") == [{"id": id, "labels": ["yes"]} for id in "47"]


def test_wrong_lists_are_named(browsable):
    with pytest.raises(InputError, match="An id is empty"):
        browsable.papers(pd.Series([4, None]))
    with pytest.raises(InputError, match="give the column"):
        browsable.similar(pd.DataFrame({"pmid": [4]}))
    assert [row["id"] for row in browsable.papers([999, 4], missing_ok=True)] == ["4"]
    assert browsable.papers([]) == browsable.predict("topics", []) == []


def test_a_data_frame_is_a_table(browsable):
    sheet = pd.DataFrame([*labelled(1, 30), {"pmid": 31}]).set_index("pmid")
    report = browsable.train("frame", sheet)
    assert (report["examples"], report["unlabelled"]) == (29, 1)
    assert browsable.evaluate("frame", pd.DataFrame(labelled(40, 60))) == browsable.evaluate("frame", labelled(40, 60))
    table = pd.DataFrame({"pmid": [7, None], "text": [None, "Metformin, glucose and obesity"], "note": ["a", "b"]})
    rows = browsable.predict("frame", table)
    assert [(row["labels"], row["columns"]["note"]) for row in rows] == [(["t1"], "a"), (["t2"], "b")]
    assert browsable.predict("frame", pa.Table.from_pandas(table)) == rows
    assert rows.to_pandas()["score t2"].tolist() == [row["scores"]["t2"] for row in rows]
    papers = browsable.papers(4, 500)
    assert (to_csv(papers.to_pandas()), to_ris(papers.to_pandas())) == (to_csv(papers), to_ris(papers))
    assert list(browsable.query("MATCH (p:Paper {pmid: 0}) RETURN p.id AS id").to_pandas().columns) == ["id"]
