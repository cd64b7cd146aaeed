"""Write the parts of the manual that follow from the code: docs/api.md, and the schema's tables in docs/graph.md."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from medgraph import Workspace, downloads, errors, progress, results, schema
from medgraph.common import docstrings
from medgraph.embed import offline

DOCS = Path(__file__).parents[1] / "docs"
_INTRODUCTION = """# API reference

<!-- Made from the docstrings by scripts/write_docs.py. -->

[The workspace's page](workspace.md#python) has an example, and says which method each command is.

| Argument type | Takes |
|---|---|
| `PathLike` | A path, as text or `Path` |
| `Id` | A PMID, as a number or text, or a document's id |
| `Ids` | An `Id`, or a list, set, array or Series of them |
| `Names` | A name, or a list of names |
| `Table` | A [document table](loading.md#document-tables): a file, a DataFrame or a list of dictionaries |
"""


def _definition(thing: object) -> ast.FunctionDef | ast.ClassDef:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(thing))).body
    return definition


def _function(function: object, prefix: str = "") -> Iterator[str]:
    definition = _definition(function)
    parameters = re.sub(r"^self(, )?", "", ast.unparse(definition.args))
    signature = f"{definition.name}({parameters}) -> {ast.unparse(definition.returns)}".replace("results.", "")
    signature = textwrap.fill(re.sub(r"(?<!,) ", "\0", signature.replace("=", " = ")), 112, subsequent_indent="    ")
    yield f"### {prefix}{definition.name}\n\n```text\n{signature.replace(chr(0), ' ')}\n```\n"
    yield docstrings.description(function) + "\n"
    if arguments := docstrings.arguments(function):
        yield "".join(f"- `{name}`: {text}\n" for name, text in arguments.items())


def _result(name: str, kind: type) -> str:
    if name == "LinkScores":  # whose keys are no identifiers
        return f"| `{name}` | {', '.join(f'`{key}`' for key in kind.__annotations__)} | |"
    definition = _definition(kind)
    keys = [
        f"those of `{base.id}`"
        for base in definition.bases
        if hasattr(results, getattr(base, "id", "")) and base.id != "TypedDict"
    ]
    for field in (node for node in definition.body if isinstance(node, ast.AnnAssign)):
        annotation = ast.unparse(field.annotation)
        keys.append(
            f"`{field.target.id}`"
            + "?" * (annotation.startswith("NotRequired") or field.target.id in getattr(kind, "__optional_keys__", ()))
        )
        keys[-1] += "".join(f" (`{word}`)" for word in re.findall(r"\b[A-Z]\w+", annotation) if word in _RESULTS)
    return f"| `{name}` | {', '.join(keys)} | {' '.join((ast.get_docstring(definition) or '').split())} |"


_RESULTS = {
    name: kind
    for name, kind in vars(results).items()
    if inspect.isclass(kind) and kind.__module__ == results.__name__ and not issubclass(kind, list)
}


def api() -> str:
    parts = [_INTRODUCTION, "## medgraph.Workspace\n", docstrings.description(Workspace).partition("\n")[0] + "\n"]
    parts += [f"- `{name}`: {text}\n" for name, text in docstrings.arguments(Workspace).items()]
    for name in (name for name in vars(Workspace) if not name.startswith("_")):
        parts += _function(getattr(Workspace, name))
    parts.append("## Functions\n")
    for function in (offline.train_folder, downloads.to_csv, downloads.to_ris, progress.listening):
        parts += _function(function, f"{function.__module__}.")
    parts.append("## medgraph.results\n")
    for kind in (results.Rows, results.QueryRows):
        parts.append(f"`{kind.__name__}`: {inspect.getdoc(kind)} `to_pandas()`: {inspect.getdoc(kind.to_pandas)}\n")
    parts.append(
        "`LoadReport` and `EmbedReport` have attributes. The rest are dictionaries, where `?` marks an optional key.\n"
    )
    parts.append(
        "\n".join(["| Type | Keys | Notes |", "|---|---|---|", *(_result(*item) for item in _RESULTS.items()), ""])
    )
    kinds = [kind for kind in vars(errors).values() if inspect.isclass(kind) and issubclass(kind, Exception)]
    rows = [f"| `{kind.__name__}` | `{kind.__base__.__name__}` | {kind.__doc__} |" for kind in kinds]
    return "\n".join([*parts, "## medgraph.errors\n", "| Error | Is a | |", "|---|---|---|", *rows, ""])


def _properties(fields: list[schema.Property]) -> str:
    kinds = {int: "integer", bool: "boolean", list[str]: "list"}
    notes = ("; ".join(filter(None, (kinds.get(field.type), field.doc))) for field in fields)
    return ", ".join(f"`{field.name}`" + f" ({note})" * bool(note) for field, note in zip(fields, notes, strict=True))


def schema_tables() -> str:
    lines = ["| Node | Key | Other properties |", "|---|---|---|"]
    for node in schema.NODE_TYPES.values():
        others = _properties([*node.properties, *node.derived])
        lines.append(f"| `:{':'.join(node.labels)}` | {_properties([node.key])} | {others} |")
    lines += ["", "| Link | Number | Properties | |", "|---|---|---|---|"]
    for link in schema.RELATIONS.values():
        tail = link.tail.label if len(link.tails) > 1 else link.tail.labels[-1]
        fields = [schema.Property("position", int, "from 1")] * link.ordered + [*link.properties]
        pattern = f"(:{link.head.labels[-1]})-[:{link.name}]->(:{tail})"
        lines.append(f"| `{pattern}` | {link.number} | {_properties(fields)} | {link.doc} |")
    return "\n".join(lines)


def pages() -> dict[Path, str]:
    graph = (DOCS / "graph.md").read_text(encoding="utf-8")
    graph = re.sub(
        r"(?s)(<!-- From schema.py.*?-->\n).*?(\n<!-- end -->)",
        lambda match: match[1] + schema_tables() + "\n" + match[2],
        graph,
    )
    return {DOCS / "api.md": api(), DOCS / "graph.md": graph}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
