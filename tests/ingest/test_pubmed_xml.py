import gzip
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from medgraph.errors import InputError
from medgraph.ingest import source, xml_stream
from medgraph.ingest.formats.mesh_xml import broader
from medgraph.ingest.records import FIELDS
from tests.fixtures import MESH, article, article_set, descriptor_set, read, reference, supplement_set, write

MATH = '<mml:math xmlns:mml="http://www.w3.org/1998/Math/MathML"><mml:mi>x</mml:mi><mml:mn>2</mml:mn></mml:math>'
DOI = '<ELocationID EIdType="doi" ValidYN="{}">{}</ELocationID>'.format
COMMENT = (
    '<CommentsCorrectionsList><CommentsCorrections RefType="{}"><PMID>7</PMID></CommentsCorrections>'
    "</CommentsCorrectionsList>"
).format
OTHER = '<OtherAbstract Language="{}"><AbstractText>{}</AbstractText></OtherAbstract>'.format
LI = "<Author{}><LastName>Li</LastName><ForeName>Jun</ForeName>{}</Author>".format


def person(name, orcid=None, last_name=None):
    return {"name": name, "orcid": orcid, "last_name": last_name or name.split()[-1]}


CASES = {
    "markup in a title": (
        {"title": f"<i>E</i> <b>c</b> H<sub>2</sub>O<sup>+</sup> {MATH}."},
        {"title": "E c H2O+ x2."},
    ),
    "markup in an abstract": (
        {"inside": "<Abstract><AbstractText><i><b>a</b> <b>b</b></i>\n<i>c</i></AbstractText></Abstract>"},
        {"abstract": "a b c"},
    ),
    "markup in a keyword": (
        {"citation": "<KeywordList><Keyword><i>p</i> <i>53</i></Keyword><Keyword/></KeywordList>"},
        {"keywords": ["p 53"]},
    ),
    "labelled parts": (
        {
            "inside": '<Abstract><AbstractText Label="AIM">One.</AbstractText><AbstractText Label="RESULT">'
            "Two.(ABSTRACT TRUNCATED AT 250 WORDS)</AbstractText>"
            "<CopyrightInformation>(c)</CopyrightInformation></Abstract>"
        },
        {"abstract": "AIM: One. RESULT: Two."},
    ),
    "only other abstracts": ({"citation": OTHER("fre", "Un.") + OTHER("eng", "One.")}, {"abstract": "One."}),
    "own abstract first": ({"abstract": "Own.", "citation": OTHER("eng", "Other.")}, {"abstract": "Own."}),
    "no abstract, no authors": ({}, {"abstract": None, "authors": [], "title": "A title.", "retracted": False}),
    "empty title": ({"title": "", "inside": "<VernacularTitle>Titre.</VernacularTitle>"}, {"title": "Titre."}),
    "title not available": (
        {"title": "[Not Available].", "inside": "<VernacularTitle>Titre.</VernacularTitle>"},
        {"title": "Titre."},
    ),
    "ids of references": (
        {
            "data": "<ReferenceList>"
            + reference(7).replace("</ArticleIdList>", '<ArticleId IdType="doi">10.1/x</ArticleId></ArticleIdList>')
            + "</ReferenceList>"
        },
        {"doi": None, "pmid": 5, "references": ["7"]},
    ),
    "DOI in a location": ({"inside": DOI("N", "10.1/bad") + DOI("Y", "10.1/good")}, {"doi": "10.1/good"}),
    "DOI in the ids": (
        {
            "inside": DOI("N", "10.1/bad"),
            "data": '<ArticleIdList><ArticleId IdType="doi">10.1/a</ArticleId></ArticleIdList>',
        },
        {"doi": "10.1/a"},
    ),
    "invalid DOI in both": (
        {
            "inside": DOI("N", "10.1/bad"),
            "data": '<ArticleIdList><ArticleId IdType="doi">10.1/bad</ArticleId></ArticleIdList>',
        },
        {"doi": None},
    ),
    "MedlineDate": ({"year": "<MedlineDate>Winter 1998-1999</MedlineDate>"}, {"year": 1998}),
    "groups, invalid names and investigators": (
        {
            "authors": ["<Author><CollectiveName>The <i>X</i> Group</CollectiveName></Author>", LI(' ValidYN="N"', "")],
            "citation": "<InvestigatorList><Investigator><LastName>Roe</LastName></Investigator></InvestigatorList>",
        },
        {"authors": [person("The X Group", last_name="The X Group")]},
    ),
    "ORCID": (
        {
            "authors": [
                LI("", '<Identifier Source="ORCID">https://orcid.org/0000-0001-2345-678x</Identifier>'),
                LI(
                    "", '<AffiliationInfo><Identifier Source="ORCID">0000-0001-1111-1111</Identifier></AffiliationInfo>'
                ),
            ]
        },
        {"authors": [person("Jun Li", "0000-0001-2345-678X"), person("Jun Li")]},
    ),
    "nested, repeated and old citations": (
        {
            "references": [8, 9],
            "data": f"<ReferenceList>{reference(8)}<ReferenceList>{reference(6)}</ReferenceList></ReferenceList>",
            "citation": COMMENT("Cites"),
        },
        {"references": ["7", "8", "6", "9"]},
    ),
    "no citations": (
        {
            "references": [0, 5, ""],
            "data": "<ReferenceList><Reference><Citation>A book</Citation></Reference></ReferenceList>",
        },
        {"references": []},
    ),
    "erratum": ({"citation": COMMENT("ErratumIn")}, {"references": [], "retracted": False}),
    "retraction": ({"citation": COMMENT("RetractionIn")}, {"references": [], "retracted": True}),
    "retracted type": ({"types": ["Retracted Publication"]}, {"retracted": True}),
    "notice": ({"types": ["Retraction of Publication"], "citation": COMMENT("RetractionOf")}, {"retracted": False}),
    "major qualifier": (
        {
            "citation": '<MeshHeadingList><MeshHeading><DescriptorName UI="D1" MajorTopicYN="N">A</DescriptorName>'
            '<QualifierName MajorTopicYN="Y">b</QualifierName><QualifierName>c</QualifierName>'
            "</MeshHeading></MeshHeadingList>"
        },
        {"headings": [{"ui": "D1", "name": "A", "major": True, "qualifiers": ["b", "c"]}]},
    ),
    "chemicals and supplements": (
        {
            "citation": '<ChemicalList><Chemical><NameOfSubstance UI="D1">A</NameOfSubstance></Chemical></ChemicalList>'
            '<SupplMeshList><SupplMeshName UI="C2">B</SupplMeshName></SupplMeshList>'
        },
        {"concepts": [{"ui": "D1", "name": "A"}, {"ui": "C2", "name": "B"}]},
    ),
    "origin": (
        {"version": 2, "revised": "2021-3-4"},
        {
            "version": 2,
            "revised": "2021-03-04",
            "format": "xml",
            "source_file": "a.xml",
            "indexing_method": "Automated",
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_record(tmp_path, case):
    options, expected = CASES[case]
    (row,) = read(write(tmp_path, "a.xml", article_set(article(5, **options))))
    assert {name: row[name] for name in expected} == expected


def test_book(tmp_path):
    book = (
        "<PubmedBookArticle><BookDocument><PMID>3</PMID><Book><BookTitle>Book</BookTitle><PubDate><Year>1993</Year>"
        f'</PubDate><AuthorList Type="editors">{LI("", "")}</AuthorList></Book><ArticleTitle>Chapter</ArticleTitle>'
        "<AuthorList><Author><LastName>Roe</LastName></Author></AuthorList><PublicationType>Review</PublicationType>"
        "</BookDocument></PubmedBookArticle>"
    )
    (row,) = read(write(tmp_path, "a.xml", article_set(book)))
    assert (row["title"], row["year"], row["publication_types"]) == ("Chapter", 1993, ["Review"])
    assert (row["authors"], row["journal"]) == ([person("Roe")], None)


def test_other_roots(tmp_path):
    record = article(5, mesh=["D000002"])
    citation = record[record.index("<MedlineCitation") : record.index("<PubmedData>")].replace(' UI="D000002"', "")
    assert read(write(tmp_path, "lone.xml", record))[0]["pmid"] == 5
    (old,) = read(write(tmp_path, "old.xml", f"<MedlineCitationSet>{citation}</MedlineCitationSet>"))
    assert old["headings"][0]["ui"] == "name:heading:dementia"


RESAVED = {
    "namespaces": lambda xml: (
        xml.replace("<PubmedArticleSet>", '<PubmedArticleSet xmlns="u" xmlns:m="v">')
        .replace("é", "<m:i>é</m:i>")
        .encode()
    ),
    "comments": lambda xml: xml.replace(
        "<Article>", "<!-- </PubmedArticle> <PMID>1</PMID> --><?p </PubmedArticle>?><Article>"
    ).encode(),
    "comment before the root": lambda xml: xml.replace("?>", "?><!-- <html> -->").encode(),
    "one line": lambda xml: xml.replace("\n", "").encode(),
    "indented": lambda xml: etree.tostring(etree.fromstring(xml), pretty_print=True),
    "spaces in end tags": lambda xml: xml.replace("</PubmedArticle>", "</PubmedArticle\n>").encode(),
    "byte order mark": lambda xml: xml.encode("utf-8-sig"),
    "UTF-16": lambda xml: xml.encode("utf-16"),
    "Latin-1": lambda xml: xml.replace("?>", ' encoding="ISO-8859-1"?>').encode("latin-1"),
    "own entity": lambda xml: (
        xml.replace("?>", '?><!DOCTYPE PubmedArticleSet [<!ENTITY e "&#233;">]>').replace("é", "&e;").encode()
    ),
    "gzip without its suffix": lambda xml: gzip.compress(xml.encode()),
}


def fields(rows):
    return [{name: row[name] for name in ("id", *FIELDS)} for row in rows]


@pytest.mark.parametrize("how", RESAVED)
def test_resaved_file_reads_the_same(tmp_path, monkeypatch, how):
    monkeypatch.setattr(source, "BLOCK", 300)
    xml = article_set(*(article(pmid, "Café.", "Text.", ["A B"], ["D000002"], [99]) for pmid in range(1, 30)))
    assert fields(read(write(tmp_path, "b.xml", RESAVED[how](xml)))) == fields(read(write(tmp_path, "a.xml", xml)))


TEXT = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]), max_size=30) | st.sampled_from(
    ["</PubmedArticle>", "<!--", "<?", "a]]"]
)


@settings(max_examples=60)
@given(titles=st.lists(st.tuples(TEXT, st.booleans()), min_size=1, max_size=8), block=st.integers(60, 3000))
def test_any_titles_survive_any_cut(tmp_path, monkeypatch, titles, block):
    monkeypatch.setattr(source, "BLOCK", block)
    written = [f"<![CDATA[{text} ]]>" if raw and "]]>" not in text else escape(text) for text, raw in titles]
    path = write(tmp_path, "a.xml", article_set(*(article(n, title) for n, title in enumerate(written, 1))))
    assert [row["title"] for row in read(path)] == [" ".join(text.split()) or None for text, _ in titles]


@settings(max_examples=60)
@given(share=st.floats(0.05, 0.99), packed=st.booleans())
def test_any_truncation_is_refused(tmp_path, share, packed):
    content = article_set(article(1), article(2)).encode()
    content = gzip.compress(content) if packed else content
    with pytest.raises(InputError, match="truncated"):
        read(write(tmp_path, "a.xml", content[: int(share * len(content))]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("<!DOCTYPE html><html lang=en><body>404", "HTML page"),
        ("<rss><item/></rss>", "root <rss>"),
        (b"%PDF-1.4\n\x81\x8d\x00\xff", "not a kind of file"),
        (article_set(article(1), article(2).replace("</Journal>", "</Jornal>")), "damaged at line 4"),
        (article_set(article(1, "<i>" * 300 + "</i>" * 300)), "depth"),
    ],
)
def test_bad_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write(tmp_path, "a.xml", content))


def test_outside_files_are_never_read(tmp_path):
    secret = write(tmp_path, "secret.txt", "SECRET")
    dtd = write(tmp_path, "a.dtd", '<!ENTITY e "SECRET">')
    for doctype in (f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]', f'SYSTEM "{dtd.as_uri()}"'):
        xml = article_set(article(1, "&e;")).replace("?>", f"?><!DOCTYPE PubmedArticleSet {doctype}>")
        with pytest.raises(InputError, match="not defined"):
            read(write(tmp_path, "a.xml", xml))


def test_limits(tmp_path, monkeypatch):
    entities = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    xml = article_set(article(1, "&e10;")).replace("?>", f"?><!DOCTYPE PubmedArticleSet [{entities}]>")
    with pytest.raises(InputError, match="amplification"):
        read(write(tmp_path, "entities.xml", xml))
    monkeypatch.setattr(xml_stream, "MAX_RECORD", 1 << 20)
    large = write(tmp_path, "large.xml.gz", article_set(article(1, "a" * (3 << 20))))
    with pytest.raises(InputError, match="record is larger than the limit of 1 MB"):
        read(large)
    monkeypatch.setattr(source, "MAX_UNPACKED", 1 << 19)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(large)


def test_mesh_records(tmp_path):
    xml = descriptor_set().replace("<TreeNumberList>", "<NewIn2026><String>x</String></NewIn2026><TreeNumberList>")
    rows = {row["ui"]: row for row in read(write(tmp_path, "desc2026.xml", xml), "terms")}
    assert set(rows) == set(MESH)
    assert [rows["D000002"][name] for name in ("terms", "scope_note", "tree_numbers", "edition")] == [
        ["Dementia", "Senility"],
        "About dementia.",
        ["C10.100"],
        2026,
    ]
    (row,) = read(write(tmp_path, "supp.xml", supplement_set()), "terms")
    assert (row["mapped_to"], row["scope_note"]) == ([{"ui": "D000008", "name": "Insulin"}], "An analogue.")
    assert broader({"a": ["C1"], "b": ["C1.2", "C2.1"], "c": ["C2"], "d": ["C9.9"]}) == {("b", "a"), ("b", "c")}
