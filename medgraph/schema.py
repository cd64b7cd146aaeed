"""Every node type, relation and field of the literature graph, declared once.

The Arrow tables, the offline import, the transactional writer, the constraints, the triples and the manual's tables
follow from these declarations. Stored data uses a relation's `number` and a field's `bit`: never change or reuse one.
`since` is the schema version that brought a declaration.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Property(NamedTuple):
    name: str
    type: object = str  # str, int, bool or list[str]
    doc: str = ""
    bit: int | None = None  # of a paper's field: its place in the mask of what a copy carries
    since: int = 1


@dataclass(frozen=True)
class NodeType:
    name: str  # in triples and exports
    labels: tuple[str, ...]  # the key is unique among the nodes with the first
    key: Property
    properties: tuple[Property, ...] = ()  # from papers' records; of several spellings the last in sort order stands
    derived: tuple[Property, ...] = ()  # from anywhere else

    @property
    def label(self) -> str:
        return self.labels[0]


@dataclass(frozen=True)
class Relation:
    name: str
    number: int  # its row in a run's table of relation vectors
    head: NodeType
    tails: tuple[NodeType, ...]  # with one label and key; triples have them in neighbouring rows
    doc: str = ""
    field: str = ""  # of a paper's record, whose items name the tails
    bit: int | None = None  # of that field
    many: bool = True  # whether the field is a list
    ordered: bool = False  # whether a link has its `position` in that list
    properties: tuple[Property, ...] = ()
    since: int = 1

    @property
    def tail(self) -> NodeType:
        return self.tails[-1]

    @cached_property
    def item(self) -> tuple[Property, ...]:
        """What a record says of one link. An item that is only a key is a plain value, and any other a struct."""
        return self.tail.key, *self.tail.properties, *self.properties


_WORK_ID = Property("id", doc="the PMID as text, or `doc:` and a table's key")
_PMID = Property("pmid", int)
_UI = Property("ui")
_ORCID = Property("orcid")

# Of the copy of a paper that stands.
ORIGIN = (
    Property("version", int, "of the PMID"),
    Property("revised", doc="the record's date"),
    Property("format"),
    Property("source_file"),
)
MESH_RECORD = (
    Property("terms", list[str], "the name and entry terms"),
    Property("scope_note"),
    Property("tree_numbers", list[str]),
    Property("edition", int, "the year of MeSH"),
)
_MESH_DERIVED = (
    *MESH_RECORD,
    Property("first_edition", int),
    Property("retired", bool, "true if the newest MeSH lacks the term"),
)

PAPER = NodeType(
    "paper",
    ("Work", "Paper"),
    _WORK_ID,
    (
        Property("title", bit=0),
        Property("abstract", bit=1),
        Property("year", int, bit=2),
        Property("doi", bit=3),
        Property("publication_types", list[str], bit=4),
        Property("keywords", list[str], bit=5),
        Property("retracted", bool, bit=6),
        Property("indexing_method", bit=7),
        Property("language", doc="NLM's codes, such as `eng`, with `;` between several", bit=13, since=3),
    ),
    derived=(_PMID, *ORIGIN),
)
WORK = NodeType("work", ("Work",), _WORK_ID, derived=(_PMID,))
DESCRIPTOR = NodeType("descriptor", ("Mesh", "Descriptor"), _UI, (Property("name"),), _MESH_DERIVED)
SUPPLEMENT = NodeType("supplement", ("Mesh", "Supplement"), _UI, (Property("name"),), _MESH_DERIVED)
AUTHOR = NodeType(
    "author",
    ("Author",),
    Property("name", doc="forename first"),
    derived=(_ORCID._replace(doc="where all the papers that give one agree"),),
)
JOURNAL = NodeType("journal", ("Journal",), Property("nlm_id"), (Property("name"), Property("abbreviation")))
YEAR = NodeType("year", ("Year",), Property("year", int))

_RELATIONS = (
    Relation("CITES", 0, PAPER, (PAPER, WORK), field="references", bit=12),
    Relation(
        "WRITTEN_BY",
        1,
        PAPER,
        (AUTHOR,),
        field="authors",
        bit=9,
        ordered=True,
        properties=(_ORCID, Property("last_name", doc="where the source marks it; of a group, its whole name")),
    ),
    Relation("PUBLISHED_IN", 2, PAPER, (JOURNAL,), field="journal", bit=8, many=False),
    Relation("IN_YEAR", 3, PAPER, (YEAR,), field="year", bit=2, many=False),
    Relation(
        "INDEXED_WITH",
        4,
        PAPER,
        (DESCRIPTOR,),
        field="headings",
        bit=10,
        properties=(Property("major", bool, "the descriptor or any qualifier"), Property("qualifiers", list[str])),
    ),
    Relation(
        "HAS_CONCEPT", 5, PAPER, (DESCRIPTOR, SUPPLEMENT), "Chemicals and supplementary concepts", "concepts", bit=11
    ),
    Relation("BROADER", 6, DESCRIPTOR, (DESCRIPTOR,), "By tree numbers"),
    Relation("MAPPED_TO", 7, SUPPLEMENT, (DESCRIPTOR,)),
    Relation(
        "FUNDED_BY",
        8,
        PAPER,
        (
            NodeType(
                "grant",
                ("Grant",),
                Property("id", doc="number, acronym and agency as far as they are known, with `/` between them"),
                (Property("number"), Property("agency"), Property("country")),
            ),
        ),
        field="grants",
        bit=14,
        since=3,
    ),
)

RELATIONS = {relation.name: relation for relation in _RELATIONS}
RELATION_ROWS = 1 + max(relation.number for relation in _RELATIONS)
# Triples number their nodes type by type in this order, so those with a text come first.
TEXT_TYPES = (DESCRIPTOR, SUPPLEMENT, PAPER)
NODE_TYPES = {node.name: node for node in (*TEXT_TYPES, *(tail for link in _RELATIONS for tail in link.tails))}
# Those that have no records of their own, and exist only while something links to them.
LINKED_ONLY = [node for node in NODE_TYPES.values() if node.label not in (WORK.label, DESCRIPTOR.label)]
PAPER_LINKS = {relation.field: relation for relation in _RELATIONS if relation.field}
# Each field of a paper's record, with its bit.
FIELD_BITS = {field.name: field.bit for field in PAPER.properties if field.bit is not None} | {
    link.field: link.bit for link in _RELATIONS if link.bit is not None
}
VERSION = max(2, *(declared.since for declared in _RELATIONS), *(field.since for field in PAPER.properties))
