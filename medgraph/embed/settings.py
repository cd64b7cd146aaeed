"""The hyperparameters of an embedding run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from medgraph.errors import InputError, choose, words_of
from medgraph.schema import RELATIONS

MODELS = ("TransE", "RotatE", "DistMult", "ComplEx", "GCN", "GAT")
NETWORKS = ("GCN", "GAT")
LATER_RELATIONS = tuple(name for name, relation in RELATIONS.items() if relation.since > 1)  # than the paper's


@dataclass(frozen=True)
class Settings:
    """How a run is trained.

    Args:
        model: TransE, RotatE, DistMult, ComplEx, GCN or GAT.
        encoder: The text encoder: a Hugging Face name or a folder.
        pooling: How tokens become one vector: auto (the encoder's own), cls or mean.
        graph: literature, or entities for all of MeSH and no papers.
        major_topics_only: Link papers to their major headings only, and to no concepts.
        min_author_papers: Leave out authors of fewer papers.
        skip_relations: Relations to leave out, such as WRITTEN_BY, or none.
        epochs: Passes over the triples.
        negatives: Negative heads for each triple, and as many tails.
        batch_size: Triples in a step; 0 suits it to the device and the graph.
        learning_rate: 0 is the model's own.
        seed: The same seed gives the same vectors on a CPU.
    """

    model: str = "TransE"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    pooling: str = "auto"
    graph: str = "literature"
    major_topics_only: bool = False
    min_author_papers: int = 1
    skip_relations: Sequence[str] = ()
    epochs: int = 10
    negatives: int = 64
    batch_size: int = 0
    learning_rate: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", choose("model", self.model, MODELS))
        object.__setattr__(self, "pooling", choose("pooling", self.pooling, ("auto", "cls", "mean")))
        object.__setattr__(self, "graph", choose("graph", self.graph, ("literature", "entities")))
        skipped = {choose("relation", name, [*RELATIONS, "none"]) for name in words_of(self.skip_relations)}
        object.__setattr__(self, "skip_relations", tuple(name for name in RELATIONS if name in skipped))
        if self.encoder and (folder := Path(self.encoder).expanduser()).is_dir():
            object.__setattr__(self, "encoder", str(folder.resolve()))
        minimums = {
            "epochs": 1,
            "negatives": 1,
            "min_author_papers": 1,
            "batch_size": 0,
            "learning_rate": 0,
            "seed": 0,
        }
        for name, value in minimums.items():
            if not getattr(self, name) >= value:
                raise InputError(f"{name} must be {value} or more, not {getattr(self, name)}.")

    def skipping(self, relations: Iterable[str]) -> "Settings":
        return replace(self, skip_relations=[*self.skip_relations, *relations])


@dataclass(frozen=True)
class Changes:
    """The settings that a user has given, to be applied to those of the last run."""

    preset: str | None
    values: dict[str, Any]

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Changes":
        """From a function's arguments, of which those that are None are not given. A wrong one fails here."""
        given = {field.name: arguments.get(field.name) for field in fields(Settings)}
        changes = cls(arguments.get("preset"), {name: value for name, value in given.items() if value is not None})
        changes.applied_to(Settings())
        return changes

    def applied_to(self, settings: Settings) -> Settings:
        return replace(PRESETS[choose("preset", self.preset, PRESETS)] if self.preset else settings, **self.values)


PRESETS = {
    "default": Settings(),
    # Ida, Miwa and Sasaki (2023), sections 3.2 and 4.1.
    "paper": Settings(
        model="TransE",
        encoder="michiyasunaga/BioLinkBERT-base",
        pooling="cls",
        major_topics_only=True,
        min_author_papers=5,
        skip_relations=LATER_RELATIONS,
        epochs=50,
    ),
}
