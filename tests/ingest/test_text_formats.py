import csv
import html
import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgraph.errors import InputError
from tests.fixtures import article, article_set, read, write

NBIB = """
PMID- 5
OWN - NLM
LR  - 20200101
DP  - 2001 Nov-Dec
TI  - A long title that is
      wrapped - twice.
LID - 10.1/a [doi]
AB  - Café text.
FAU - Roe, Ada B Jr
AU  - Roe AB Jr
AUID- ORCID: 0000-0001-2345-6789
CN  - Heart, Lung Group
FIR - Other, Some
AUID- ORCID: 0000-0001-1111-1111
PT  - Journal Article
TA  - J Test
JT  - Journal of tests
JID - J1
RN  - 9004-10-8 (Insulin)
RN  - insulin zeta
MH  - Dementia/blood/*drug therapy
MH  - Stroke, Lacunar
OT  - memory
RIN - J Test. 2002. PMID: 7
SO  - J Test. 2001.
"""


def test_nbib_and_xml_agree(tmp_path):
    roe = (
        "<Author><LastName>Roe</LastName><ForeName>Ada B</ForeName><Suffix>Jr</Suffix>"
        '<Identifier Source="ORCID">0000000123456789</Identifier></Author>'
    )
    xml = article(
        5,
        "A long title that is wrapped - twice.",
        "Café text.",
        [roe, "<Author><CollectiveName>Heart, Lung Group</CollectiveName></Author>"],
        inside='<ELocationID EIdType="doi">10.1/a</ELocationID>',
        citation="<KeywordList><Keyword>memory</Keyword></KeywordList><CommentsCorrectionsList>"
        '<CommentsCorrections RefType="RetractionIn"/></CommentsCorrectionsList>',
    )
    (expected,) = read(write(tmp_path, "a.xml", article_set(xml)))
    (row,) = read(write(tmp_path, "a.nbib", NBIB))
    for name in ("title", "abstract", "authors", "year", "doi", "journal", "keywords", "retracted", "revised"):
        assert row[name] == expected[name]
    assert [(it["name"], it["major"], it["qualifiers"]) for it in row["headings"]] == [
        ("Dementia", True, ["blood", "drug therapy"]),
        ("Stroke, Lacunar", False, []),
    ]
    assert [concept["name"] for concept in row["concepts"]] == ["Insulin", "insulin zeta"]
    assert row["references"] is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_nbib_as_saved(tmp_path, encoding, newline):
    (row,) = read(write(tmp_path, "a.txt", ("My search" + NBIB).replace("\n", newline).encode(encoding)))
    assert (row["pmid"], row["abstract"]) == (5, "Café text.")


def test_truncated_nbib(tmp_path):
    with pytest.raises(InputError, match="truncated"):
        read(write(tmp_path, "a.nbib", NBIB + NBIB[:150]))


def test_pubmed_csv(tmp_path):
    table = (
        "PMID,Title,Authors,Citation,First Author,Journal/Book,Publication Year,DOI\n"
        '"5","A, b","Roe AB, van Li J.","J Test. 2001.","Roe AB","J Test","2001","10.1/a"\n'
    )
    (row,) = read(write(tmp_path, "a.csv", table.encode("utf-8-sig")))
    assert (row["pmid"], row["title"], row["year"], row["doi"], row["abstract"]) == (5, "A, b", 2001, "10.1/a", None)
    assert [author["name"] for author in row["authors"]] == ["Roe AB", "van Li J"]


@pytest.mark.parametrize(
    "text",
    [
        "1\n22\n",
        "PMID\r\n1\r\n\r\n22",
        "1, 22",
        "# mine\nPMID: 1\nhttps://pubmed.ncbi.nlm.nih.gov/22/",
        "Included\n1.0 22",
        "```\n1\n2.2E+01\n```",
    ],
)
def test_pmid_lists(tmp_path, text):
    assert read(write(tmp_path, "a.txt", text), "mentions") == [{"id": "1"}, {"id": "22"}]


HEADER = ["id", "title", "authors", "year", "mesh", "references", "note"]
ROWS = [
    ["7", '"Quoted" café; a, b', "Roe, Ada; Jun Li", 2001, "*Stroke, Lacunar/blood; D000002", "8; pmid:9", "x"],
    ["8", "Second", "", "", "", "", ""],
]


def delimited(separator, header=HEADER, above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, ROWS[0], [""] * 7, ROWS[1]])
    return above + text.getvalue()


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["My papers"], [], HEADER, [7, *ROWS[0][1:]], ROWS[1]):
        sheet.append(row)
    book.save(content)
    return content.getvalue()


TABLES = {
    "csv": delimited(","),
    "semicolons and a title": delimited(";", above="My papers, by id\n\n").encode("cp1252"),
    "tabs in UTF-16": delimited("\t", [f" {name.upper()}" for name in HEADER]).encode("utf-16"),
    "unquoted tabs": "".join("\t".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]),
    "a total": delimited(",") + "Total,,,2001,,,\n",
    "excel": workbook(),
    "json lines": json.dumps(
        dict(zip(HEADER, ROWS[0], strict=True))
        | {"id": 7, "authors": ["Ada Roe", "Jun Li"], "references": [8, "PMID 9"]}
    )
    + '\n\n{"ID": "8", "title": "Second", "year": null}\n',
}
TABLES["json lines from a chat"] = f"```json\n{TABLES['json lines']}```\n"


@pytest.mark.parametrize("kind", TABLES)
def test_document_table(tmp_path, kind):
    first, second = read(write(tmp_path, "table", TABLES[kind]))
    assert (first["id"], first["pmid"], first["title"], first["year"]) == ("doc:7", None, ROWS[0][1], 2001)
    assert [author["name"] for author in first["authors"]] == ["Ada Roe", "Jun Li"]
    assert [(it["ui"], it["major"]) for it in first["headings"]] == [
        ("name:heading:stroke, lacunar", True),
        ("D000002", False),
    ]
    assert first["references"] == ["doc:8", "9"]
    assert (second["id"], second["authors"], second["year"]) == ("doc:8", None, None)


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Roe, Ada", ["Ada Roe"]),
        ("Ada Roe, Jun Li", ["Ada Roe", "Jun Li"]),
        ("Roe, A. B., & Li, J.", ["A. B. Roe", "J. Li"]),
        ("Roe, Ada and Li, Jun", ["Ada Roe", "Jun Li"]),
        ("['Ada Roe', 'Jun Li']", ["Ada Roe", "Jun Li"]),
        ("Roe AB, Li J, Poe F; Sleep Study Group.", ["Roe AB", "Li J", "Poe F", "Sleep Study Group"]),
        (
            "Roe AB; Heart, Lung, and Blood Group; Li J, Poe F.",
            ["Roe AB", "Heart, Lung, and Blood Group", "Li J", "Poe F"],
        ),
        ("Roe AB Jr, Li J 3rd, et al.", ["Roe AB Jr", "Li J 3rd"]),
        ("Roe, John W., Jr.", ["John W. Roe Jr"]),
        ("Roe, Jr., John", ["John Roe Jr"]),
        ("Roe, A., Jr., Li, J.", ["A. Roe Jr", "J. Li"]),
        ("van Roe, Ada B", ["Ada B van Roe"]),
        ("Roe, G.N., Poe, É.", ["G.N. Roe", "É. Poe"]),
        ("Roe AB and Li J", ["Roe AB", "Li J"]),
        ("ROE A, LI J", ["ROE A", "LI J"]),
        ("Ada Roe, Jun Li, and Fay Poe", ["Ada Roe", "Jun Li", "Fay Poe"]),
        ("Roe L.; Li J.", ["Roe L.", "Li J."]),
        ("St. Roe A, Li J; St. Poe Study Group.", ["St. Roe A", "Li J", "St. Poe Study Group"]),
        ("Roe L.N.; Dos Poe J.D.", ["Roe L.N.", "Dos Poe J.D."]),
        ("Roe Poe, Ada Fay; Li, Jun", ["Ada Fay Roe Poe", "Jun Li"]),
        ("Board, Ada Fay", ["Ada Fay Board"]),
        ("Centre for Sleep and Memory.", ["Centre for Sleep and Memory"]),
        ("M&uuml;ller, J.", ["J. Müller"]),
        ("[No author name available]", []),
    ],
)
def test_author_cells(tmp_path, cell, names):
    (row,) = read(write(tmp_path, "a.csv", f'pmid,year,authors\n1,2001,"{cell}"\n'))
    assert [author["name"] for author in row["authors"] or ()] == names


def test_a_tables_other_rows_show_how_it_writes_names(tmp_path):
    rows = read(write(tmp_path, "a.csv", 'pmid,authors\n1,"Roe Poe, Ada Fay"\n2,"Li, Jun; Roe, Ada"\n'))
    assert rows[0]["authors"] == [{"name": "Ada Fay Roe Poe", "orcid": None, "last_name": "Roe Poe"}]


@pytest.mark.parametrize(
    ("marked", "text"),
    [
        ("5 x 10<sup>5</sup> cells", "5 x 10^5 cells"),
        ("10<sup>-8</sup> M and 10<sup>-</sup><sup>9</sup> M", "10^-8 M and 10^-9 M"),
        ("<i>10</i><sup><b>3</b></sup>, 10 <sup>4</sup>, 2<sup>n</sup>", "10^3, 10^4, 2^n"),
        ("since 2019.<sup>2</sup>", "since 2019.^2"),
        ("Ca<sup>2+</sup>, Aβ<sub>42</sub>, CD4<sup>+</sup>, m<sup>2</sup>", "Ca2+, Aβ42, CD4+, m2"),
        ("the 1<sup>st</sup> of 10 <sup>18</sup>F scans", "the 1st of 10 18F scans"),
        ("SO<sub>4</sub><sup>2-</sup>, gp100<sub>209</sub>, I<sup>2</sup>28%", "SO4^2-, gp100(209), I2 28%"),
        ("A <i>QRX7</i> variant &amp; sleep", "A QRX7 variant & sleep"),
    ],
)
def test_markup_reads_the_same_in_every_format(tmp_path, marked, text):
    files = {
        "a.xml": article_set(article(1, marked)),
        "a.nbib": f"PMID- 1\nTI  - {marked}\n",
        "a.jsonl": json.dumps({"pmid": 1, "title": marked}),
        "escaped.jsonl": json.dumps({"pmid": 1, "title": html.escape(marked)}),
    }
    assert [read(write(tmp_path, name, content))[0]["title"] for name, content in files.items()] == [text] * 4


def test_formulas_and_what_only_looks_like_markup(tmp_path):
    power = (
        "<msup> <mn>10</mn> <mrow><mo>-</mo> <mn>4</mn></mrow> </msup> <mspace/> <mfrac><mn>1</mn><mn>2</mn></mfrac>"
    )
    assert read(write(tmp_path, "a.xml", article_set(article(1, f"<math>{power}</math>"))))[0]["title"] == "10^-4 1/2"
    title = "p<0.05, a <b and c> d, R&D, ?x=1&copy=2, <script>"
    assert read(write(tmp_path, "a.jsonl", json.dumps({"id": 1, "title": title})))[0]["title"] == title


@pytest.mark.parametrize(
    ("cell", "cited"),
    [
        ("Roe A., Et al., On sleep, Nat. Tests, 11, 3, (2020); Li J., Mice, 14, pp. 1-9, (2004)", None),
        ("Roe A. On sleep in old mice. J Test. 2001; 357; 1191", None),
        ("Tests, 11, 2020", None),
        ("Roe A. On sleep in mice. J Test 2001;5:12. PMID: 77; Li J., Mice, 14, (2004); b", ["77", "doc:b"]),
        ("12, 13 14; b; W9,W10; Roe 2020", ["12", "13", "14", "doc:b", "doc:W9", "doc:W10", "doc:Roe 2020"]),
        ("doc:b; c", ["doc:b", "55"]),
    ],
)
def test_no_citation_is_invented(tmp_path, cell, cited):
    rows = read(write(tmp_path, "a.csv", f'id,pmid,title,references\na,5,A,"{cell}"\nb,,B,\nc,55,C,\n'))
    assert rows[0]["references"] == cited


@pytest.mark.parametrize(
    "pasted",
    [
        lambda text: text.replace("- ", "\u2013 "),
        lambda text: text.replace("  -", " -").replace("TI -", "TI\u00a0\u00a0\u2014"),
        lambda text: text.replace("      wrapped", "wrapped"),
        lambda text: text.replace("\n", "\n    "),
        lambda text: text.replace("\n", "\n\n"),
    ],
)
def test_nbib_as_pasted(tmp_path, pasted):
    text = NBIB.replace("wrapped - twice", "wrapped twice")
    clean, found = (read(write(tmp_path, "a.nbib", it))[0] for it in (text, pasted(text)))
    assert found | {"provenance": 0} == clean | {"provenance": 0}


def test_cells_as_programs_write_them(tmp_path):
    table = 'ID,PMID,Title,pmid\nNA,PUBMED 5,NA,"5,0"\n"=""007""",NA,\'=A,\n'
    path = write(tmp_path, "a.csv", table)
    assert (read(path, "mentions"), [(it["id"], it["title"]) for it in read(path)]) == (
        [{"id": "5"}],
        [("doc:007", "=A")],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title,year\nA,2001\nB,2002\n", "'pmid' or 'id' column"),
        ("pmid,title\n1,A\nabc,B\n", "line 3: 'abc' is not a PMID"),
        ("pmid,title\n1.23E+07,A\n", "not a PMID"),
        ("pmid,title\n1,A, b\n", "line 2 has more cells"),
        ('pmid,title\n1,"A', "truncated"),
        ("pmid,PMID\n1,2\n", "two columns"),
        ("pmid,year\n1,98\n", "line 2: the year"),
        ('{"id": 1}\n{"id": 2, "ti', "line 2 is not one whole JSON object"),
        ("1\n2\nthree\n", "line 3: 'three' is not a PMID"),
        ("year,count\n2019,5\n", r"columns \(year, count\) include no 'pmid'"),
        ("Year\n2019\n2020\n", "include no 'pmid'"),
        ("27237801,1\n28225154,2\n", "its column 2 holds no PMIDs"),
        ("27237801\n1,671,712\n", "line 2: '1,671,712' may be one number with thousands separators"),
        ("1 671 712\n", "thousands separators"),
        ('pmid,references\n1,"1,671,712; 5"\n', "line 2: .* thousands separators"),
        ("PMID- 1\nDP  - 2001\nSleep in mice\n", "line 3: 'Sleep in mice' has no tag"),
        ("PMID- 1\nAB  - Text\nTI: Sleep in mice\n", "line 3: 'TI: Sleep in mice' has no tag"),
        ("PMID- 1\nTI  - One\n\nTI  - Two\n", "line 4: a second title"),
        ("TY  - JOUR\nID  - 17\nAN  - 17\nER  - \n", "reads only what it has written"),
        pytest.param("id,references\n1," + "7;" * 3_000_000, "line 2: .* limit of 50,000 items", id="items"),
        pytest.param('id,references\n1,"[' + "7," * 3_000_000 + ']"', "limit of 50,000 items", id="a list"),
        pytest.param("id,references\n1," + "7 " * 3_000_000, "limit of 50,000 items", id="spaced items"),
        ('[{"id": 1}]', "one JSON array"),
        (b"PK\x03\x04broken", "Excel"),
    ],
)
def test_bad_table_names_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(tmp_path, "a.csv", text))


@settings(max_examples=60)
@given(
    titles=st.lists(
        st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from(',;\t"\n|')),
        min_size=1,
        max_size=5,
    ),
    separator=st.sampled_from(",;\t|"),
)
def test_any_titles_survive_a_table(tmp_path, titles, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [["pmid", "title", "year"], *([n, t, 2000] for n, t in enumerate(titles, 1))]
    )
    rows = read(write(tmp_path, "a.csv", text.getvalue()))
    assert [row["title"] for row in rows] == [" ".join(title.split()) or None for title in titles]
