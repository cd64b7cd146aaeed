"""medgraph's own Cypher, in a file for each topic. A query starts at the line `// name: NAME`.

`<<slot>>` stands for what Cypher cannot take as a parameter, such as a label, and never for users' text. It is filled
by the caller, by the fragment of that name, or from the schema.
"""

import re
from functools import cache
from pathlib import Path

from medgraph.graph.queries import schema_slots


@cache
def templates() -> dict[str, str]:
    files = (path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("*.cypher"))
    sections = (section.partition("\n") for file in files for section in file.split("\n// name: ")[1:])
    return {name: template.strip() for name, _, template in sections}


@cache
def text(name: str, /, **slots: str) -> str:
    values = templates() | schema_slots.SLOTS | slots

    def filled(template: str) -> str:
        return re.sub(r"<<(\w+)>>", lambda match: filled(values[match[1]]), template)

    return filled(templates()[name])
