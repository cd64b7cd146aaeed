"""What follows from the schema's declarations, shown on `Paper.language` and `Grant`."""

import pandas as pd
import pytest

from medgraph import schema
from medgraph.errors import InputError
from tests.fixtures import article, article_set, column, grants, read, topic_article, write

FUNDED = "MATCH (p)-[:FUNDED_BY]->(g:Grant) RETURN [p.pmid, g.id, g.number, g.agency, g.country] ORDER BY p.pmid, g.id"
NIA = ("R01 AG1", "AG", "NIA NIH HHS", "United States")


def test_stored_numbers_never_change():
    relations = "CITES WRITTEN_BY PUBLISHED_IN IN_YEAR INDEXED_WITH HAS_CONCEPT BROADER MAPPED_TO FUNDED_BY"
    fields = "title abstract year doi publication_types keywords retracted indexing_method journal authors headings"
    fields += " concepts references language grants"
    assert {link.number: name for name, link in schema.RELATIONS.items()} == dict(enumerate(relations.split()))
    assert {bit: name for name, bit in schema.FIELD_BITS.items()} == dict(enumerate(fields.split()))
    assert list(schema.NODE_TYPES)[:7] == ["descriptor", "supplement", "paper", "work", "author", "journal", "year"]


@pytest.mark.parametrize(
    ("parts", "line"),
    [
        (NIA, "R01 AG1/AG/NIA NIH HHS/United States"),
        (("MR/K006/1", "MRC_", "Research Council", "UK"), "MR/K006/1/MRC_/Research Council/UK"),
        (("20524/PDC/18", "", "Fundación", ""), "20524/PDC/18/Fundación/"),
        (("", "", "A Trust", "UK"), "A Trust/UK"),
        (("", "WT_", "A Trust", "UK"), "WT_/A Trust/UK"),
    ],
)
def test_xml_and_nbib_agree(tmp_path, parts, line):
    xml = article_set(article(1, inside="<Language>eng</Language><Language>spa</Language>" + grants(parts, parts)))
    nbib = f"PMID- 1\nLA  - eng\nLA  - spa\nGR  - {line}\nGR  - {line}\n"
    number, _, agency, country = (part or None for part in parts)
    grant = {"id": line.rpartition("/")[0], "number": number, "agency": agency, "country": country}
    for (paper,) in (read(write(tmp_path, "a.xml", xml)), read(write(tmp_path, "a.nbib", nbib))):
        assert (paper["language"], paper["grants"]) == ("eng;spa", [grant])


def test_they_are_written_revised_and_removed(workspace, tmp_path):
    first = article(1, inside="<Language>ger</Language>" + grants(NIA, ("", "", "Trust", "")))
    workspace.load(write(tmp_path, "a.xml", article_set(first, article(2, inside=grants(NIA)))))
    workspace.load([{"pmid": 1, "title": "A poorer copy"}])
    shared = ["R01 AG1/AG/NIA NIH HHS", "R01 AG1", "NIA NIH HHS", "United States"]
    assert column(workspace, FUNDED) == [[1, *shared], [1, "Trust", None, "Trust", None], [2, *shared]]
    assert column(workspace, "MATCH (p:Paper) RETURN p.language ORDER BY p.pmid") == ["ger", None]
    workspace.load(write(tmp_path, "b.xml", article_set(article(1, revised="2024-01-01"))))
    assert column(workspace, "MATCH (n) RETURN [count(n.language), count(n.agency)]") == [[0, 1]]
    workspace.remove_papers(2)
    assert column(workspace, "MATCH (g:Grant) RETURN g") == []


def test_they_are_embedded_unless_skipped(workspace, tmp_path):
    def embedded():
        return column(workspace, "MATCH (g:Grant) WHERE g.graph_embedding IS NOT NULL RETURN g.id ORDER BY g.id")

    records = (
        topic_article(n).replace("</Article>", f"{grants((n % 2 + 1, '', 'A', ''))}</Article>") for n in range(1, 31)
    )
    workspace.load(write(tmp_path, "a.xml", article_set(*records)))
    workspace.embed(epochs=2)
    workspace.export_triples(tmp_path)
    workspace.export_vectors(tmp_path)
    nodes, triples, relations = (
        pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("nodes", "triples", "relations")
    )
    funded = triples.query("relation == 'FUNDED_BY'")
    keys = {(nodes["key"][head], nodes["key"][tail]) for head, tail in zip(funded["head"], funded["tail"], strict=True)}
    assert (keys, embedded()) == ({(str(n), f"{n % 2 + 1}/A") for n in range(1, 31)}, ["1/A", "2/A"])
    assert relations.set_index("relation")["embedding"]["FUNDED_BY"].tolist() == workspace.run().relations[8].tolist()

    assert (workspace.embed(skip_relations="funded_by, CITES").action, embedded()) == ("trained", [])
    with pytest.raises(InputError, match="trained without CITES"):
        workspace.suggest("cites", 3)
    assert (workspace.embed().action, workspace.embed(skip_relations="none").action) == ("none", "trained")
    assert embedded() == ["1/A", "2/A"]
