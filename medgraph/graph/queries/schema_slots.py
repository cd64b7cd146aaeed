"""The parts of queries that follow from the schema."""

from medgraph.schema import (
    AUTHOR,
    DESCRIPTOR,
    LINKED_ONLY,
    NODE_TYPES,
    PAPER,
    PAPER_LINKS,
    RELATIONS,
    WORK,
    NodeType,
    Property,
    Relation,
)

LABELS = list(dict.fromkeys(label for node in NODE_TYPES.values() for label in reversed(node.labels)))
KEYS = {node.label: node.key.name for node in NODE_TYPES.values()}


def of_node(node: NodeType) -> dict[str, str]:
    return {"label": node.label, "key": node.key.name}


def of_link(relation: Relation) -> dict[str, str]:
    """For `link_papers`. A link is its paper's number, or a list of that, its position and its properties."""
    values = {field.name: f"link[{place}]" for place, field in enumerate(relation.properties, 2)}
    values |= {"position": "link[1]"} if relation.ordered else {}
    # Terms are merged beforehand, since two relations share them and MeSH records have the last word.
    special = {WORK.label: "<<_merge_work>>", DESCRIPTOR.label: "<<_match_tail>>"}
    usual = "<<_merge_tail_with_properties>>" if relation.tail.properties else "<<_merge_tail>>"
    return of_node(relation.tail) | {
        "type": relation.name,
        "tail": special.get(relation.tail.label, usual),
        "paper": "link[0]" if values else "link",
        "properties": _map(values) if values else "",
        "returned": "<<_changed_orcids>>" if relation.tail is AUTHOR else "",
        "orcid": values.get("orcid", ""),
    }


def _map(values: dict[str, str]) -> str:
    return "{" + ", ".join(f"{name}: {value}" for name, value in values.items()) + "}"


def _read(variable: str, field: Property) -> str:
    """A list is copied, since the importer stores an empty one as bytes."""
    value = f"{variable}.{field.name}"
    return f"[item IN {value} | item]" if field.type == list[str] else value


def _read_links(relation: Relation) -> str:
    key = f"n.{relation.tail.key.name}"
    values = {field.name: _read("link" if field in relation.properties else "n", field) for field in relation.item}
    item, order = _map(values) if len(values) > 1 else key, "link.position" if relation.ordered else key
    items = f"COLLECT {{ MATCH (p)-[link:{relation.name}]->(n) RETURN {item} ORDER BY {order} }}"
    return items if relation.many else f"head({items})"


_FIELDS = {name: _read_links(link) for name, link in PAPER_LINKS.items()}
_FIELDS |= {field.name: _read("p", field) for field in PAPER.properties}
_CONSTRAINTS = {f"{label.lower()}_{key}": (label, key) for label, key in KEYS.items()}

SLOTS = {
    "paper_fields": ", ".join(f"{value} AS {name}" for name, value in _FIELDS.items()),
    "link_counts": ", ".join(f"{name}: COUNT {{ (p)-[:{link.name}]->() }}" for name, link in PAPER_LINKS.items()),
    "relation_counts": ", ".join(f"COUNT {{ ()-[:{name}]->() }}" for name in RELATIONS),
    "linked_only": "|".join(node.label for node in LINKED_ONLY),
    "labels_in_use": ", ".join(f"CASE WHEN EXISTS {{ (:{label}) }} THEN '{label}' END" for label in LABELS),
    "constraint_names": ", ".join(map(repr, _CONSTRAINTS)),
    "constraints": "\n".join(
        f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{label}) REQUIRE n.{key} IS UNIQUE;"
        for name, (label, key) in _CONSTRAINTS.items()
    ),
}
