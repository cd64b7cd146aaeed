"""The named queries that users run and read, one file each.

A query opens with comment lines: what it returns, then `$name: type = default -- meaning` for each parameter.
"""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from medgraph.errors import InputError

EXAMPLE = "MATCH path = (:Paper)-[:CITES]->(:Paper)\nRETURN path LIMIT 40"

_FOLDER = Path(__file__).parent
_PARAMETER = re.compile(r"// \$(\w+): (\w+)(?: = (\S+))? -- (.*)")
_CONVERTERS = {"integer": int, "text": str, "work": str, "descriptor": str, "boolean": None}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    default: Any  # None if a value is required
    meaning: str

    def convert(self, value: object) -> Any:
        try:
            convert = _CONVERTERS[self.type]
            return convert(str(value)) if convert else _BOOLEANS[str(value).lower()]
        except (ValueError, KeyError):
            raise InputError(f"The parameter {self.name} takes a value of type {self.type}, not {value!r}.") from None


@dataclass(frozen=True)
class NamedQuery:
    name: str
    summary: str
    parameters: list[Parameter]
    text: str

    def bind(self, given: dict[str, Any]) -> dict[str, Any]:
        """Check the given values, convert them and fill in defaults."""
        known = [parameter.name for parameter in self.parameters]
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"{self.name} has no parameter {unknown[0]!r}. It takes: {', '.join(known)}.")
        values = {}
        for parameter in self.parameters:
            value = given.get(parameter.name, parameter.default)
            if value is None:
                raise InputError(f"{self.name} needs -p {parameter.name}=... ({parameter.meaning}).")
            values[parameter.name] = parameter.convert(value)
        return values


@cache
def named() -> dict[str, NamedQuery]:
    queries = {}
    for path in sorted(_FOLDER.glob("*.cypher")):
        text = path.read_text(encoding="utf-8")
        parameters = [
            Parameter(name, kind, json.loads(default) if default else None, meaning)
            for name, kind, default, meaning in _PARAMETER.findall(text)
        ]
        queries[path.stem] = NamedQuery(path.stem, text.splitlines()[0].removeprefix("// "), parameters, text)
    return queries
