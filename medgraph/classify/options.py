"""A classifier's hyperparameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from medgraph.errors import InputError, choose, words_of

# Each method's module, and the options that are its own.
_TUNING = ("inputs", "head", "combine", "mask_entities", "max_tokens", "epochs", "learning_rate")
METHODS = {
    "default": ("ensemble.model", ()),
    "literature-graph": ("transformer.model", _TUNING),
    "gcn": ("doc2doc.model", ("neighbours", "threshold")),
    "gat": ("doc2doc.model", ("neighbours", "threshold")),
    "netmf": ("doc2doc.model", ("neighbours", "threshold")),
}
INPUTS = ("text", "paper", "entities", "entity-graph")
HEADS = ("cls", "token", "vector")


@dataclass(frozen=True)
class Options:
    """How a classifier is trained.

    Args:
        method: default, literature-graph, gcn, gat or netmf.
        encoder: A Hugging Face name or a folder. Default: that of the last embedding run.
        headings: Read papers' own MeSH headings. Default: unless the labels derive from them.
        seed: For the folds, and for all that is random in training.
        inputs: For literature-graph, any of text, paper, entities and entity-graph.
        head: For literature-graph, any of cls, token and vector. Default: all that the inputs allow.
        combine: For literature-graph, how the head's parts are joined: concat or max.
        mask_entities: For literature-graph, hide the mentions of MeSH terms in the text.
        max_tokens: For literature-graph. Default: 512.
        epochs: For literature-graph. Default: 5.
        learning_rate: For literature-graph. Default: suited to the encoder's width.
        neighbours: For gcn, gat and netmf, the nearest texts to link. Default: chosen on the dev documents.
        threshold: For gcn, gat and netmf, the least cosine of a link. Default: chosen on the dev documents.
    """

    method: str = "default"
    encoder: str | None = None
    headings: bool | None = None
    seed: int = 0
    inputs: Sequence[str] = ("text", "paper", "entities")
    head: Sequence[str] = ()
    combine: str = "concat"
    mask_entities: bool = False
    max_tokens: int = 512
    epochs: int = 5
    learning_rate: float = 0
    neighbours: int | None = None
    threshold: float | None = None

    @classmethod
    def given_among(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a function's arguments that are options, and not None."""
        return {field.name: arguments[field.name] for field in fields(cls) if arguments.get(field.name) is not None}

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Options":
        """Check what a user gave. None stands for the default."""
        names = [field.name for field in fields(cls)]
        values = {choose("option", name, names): value for name, value in given.items() if value is not None}
        method = values["method"] = choose("method", values.get("method", cls.method).replace("_", "-"), METHODS)
        for name in values:
            owners = [owner for owner, (_, options) in METHODS.items() if name in options]
            if owners and method not in owners:
                raise InputError(f"{name} is an option of the method {' or '.join(owners)}, not of {method}.")
        for name, choices in (("inputs", INPUTS), ("head", HEADS)):
            parts = words_of(values.get(name, getattr(cls, name)))
            chosen = {choose(name.rstrip("s"), part, choices) for part in parts}
            values[name] = [choice for choice in choices if choice in chosen]
        values["combine"] = choose("way to combine", values.get("combine", cls.combine), ("concat", "max"))
        if encoder := values.pop("encoder", None):
            folder = Path(encoder).expanduser()
            values["encoder"] = str(folder.resolve() if folder.is_dir() else encoder)
        limits = {"seed": (0, 2**30), "max_tokens": (16, 8192), "epochs": (1, 1000), "learning_rate": (0, 1)}
        for name, (low, high) in (limits | {"neighbours": (1, 200), "threshold": (-1, 1)}).items():
            if name in values and not low <= values[name] <= high:
                raise InputError(f"{name} must be from {low} to {high:,}, not {values[name]}.")
        if not values["inputs"]:
            raise InputError(f"Give at least one input: {', '.join(INPUTS)}.")
        if "token" in values["head"] and "paper" not in values["inputs"]:
            raise InputError("The head's 'token' is the paper's, so add 'paper' to the inputs.")
        return cls(**values)

    @property
    def head_parts(self) -> Sequence[str]:
        return self.head or (HEADS if "paper" in self.inputs else HEADS[:1])

    @property
    def needs_run(self) -> bool:
        """Whether the method cannot do without the literature graph's vectors."""
        wanted = {*self.inputs, *self.head_parts}
        return self.method == "literature-graph" and not wanted.isdisjoint({"paper", "entities", "vector"})

    @property
    def needs_entity_run(self) -> bool:
        return self.method == "literature-graph" and "entity-graph" in self.inputs
