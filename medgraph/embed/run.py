"""An embedding run: a graph, its vectors and how they were made, in memory or as a folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medgraph import arrays, runs
from medgraph.arrays import Flags, Floats, Ints
from medgraph.embed.interactions import Interaction, interaction_of
from medgraph.embed.settings import Settings
from medgraph.errors import InputError
from medgraph.files import write_json
from medgraph.triples import RELATIONS, Triples

FORMAT = 1
_ARRAYS = ("graph_embedding", "relations", "text_embedding", "signatures", "fresh")


@dataclass(frozen=True)
class Run:
    id: str  # names the vector space, which a refresh keeps
    settings: Settings
    record: dict[str, Any]  # when, from which data, on which device
    triples: Triples
    graph_embedding: Floats  # (nodes, dimension)
    relations: Floats  # (relations, dimension)
    text_embedding: Floats  # (terms and papers, dimension), of length 1
    signatures: NDArray[np.uint64]  # a hash of each node's text and outgoing links
    fresh: Flags  # the nodes that the last training or refresh placed

    @property
    def interaction(self) -> Interaction:
        return interaction_of(self.settings.model)

    @property
    def encoding(self) -> dict[str, Any]:
        return encoding_of({"settings": asdict(self.settings), **self.record})

    @property
    def text_hashes(self) -> NDArray[np.uint64]:
        return (self.signatures - self.triples.signatures)[: self.triples.with_text]

    def scores(self, relation: str, heads: Ints, tails: slice) -> Floats:
        """(heads, tails): the model's score of each possible link."""
        vector = self.relations[list(RELATIONS).index(relation)]
        return np.asarray(self.interaction.scores(self.graph_embedding[heads], vector, self.graph_embedding[tails]))

    def save(self, folder: Path, with_graph: bool = True) -> None:
        (folder / "run.json").unlink(missing_ok=True)  # written last, so it vouches for the rest
        if with_graph:
            self.triples.save(folder)
        arrays.save(folder / "vectors.safetensors", {name: getattr(self, name) for name in _ARRAYS})
        description = {"format": FORMAT, "run": self.id, "settings": asdict(self.settings), **self.record}
        write_json(folder / "run.json", description)

    @classmethod
    def load(cls, folder: Path) -> "Run":
        record = describe(folder)
        del record["format"]
        triples = Triples.load(folder)
        saved = arrays.open_mapped(folder / "vectors.safetensors")
        tables = [saved[name] for name in _ARRAYS]
        if len(saved["graph_embedding"]) != triples.nodes:
            raise InputError(f"The vectors in {folder} belong to another graph than its nodes.parquet.")
        return cls(record.pop("run"), Settings(**record.pop("settings")), record, triples, *tables)

    def to_pykeen(self) -> Any:
        """A PyKEEN model with these vectors. Its ids are the `node` numbers and the order of RELATIONS."""
        import torch
        from pykeen.models import ERModel
        from pykeen.nn.init import PretrainedInitializer
        from pykeen.triples import KGInfo

        def table(vectors: Floats) -> dict[str, Any]:
            tensor = torch.tensor(vectors)
            if self.interaction.algebra != "complex":
                return {"shape": tensor.shape[1], "initializer": PretrainedInitializer(tensor)}
            pairs = torch.stack(tensor.chunk(2, 1), -1).flatten(1)  # PyKEEN interleaves the two parts
            return {"shape": tensor.shape[1] // 2, "dtype": torch.cfloat, "initializer": lambda _: pairs}

        return ERModel(
            triples_factory=KGInfo(self.triples.nodes, len(RELATIONS), create_inverse_triples=False),
            interaction=self.interaction.to_pykeen(),
            entity_representations_kwargs=table(self.graph_embedding),
            relation_representations_kwargs=table(self.relations),
            random_seed=self.settings.seed,
        )


@dataclass(frozen=True)
class EmbedReport:
    action: str  # "trained", "refreshed", "resumed", "saved", "imported" or "none"
    run: str
    model: str
    dimension: int
    papers: int
    placed: int  # nodes that got a new vector
    written: int  # nodes written to the graph
    folder: str

    @classmethod
    def of(cls, action: str, folder: Path, placed: int = 0, written: int = 0) -> "EmbedReport":
        run = describe(folder)
        model, papers = run["settings"]["model"], run["nodes"]["paper"]
        return cls(action, run["run"], model, run["dimension"], papers, placed, written, str(folder))


def describe(folder: Path) -> dict[str, Any]:
    """The content of a run's run.json, if all of its files are whole."""
    description = runs.check(folder)
    if description["format"] > FORMAT:
        raise InputError(f"The run in {folder} has format {description['format']}. Upgrade medgraph to read it.")
    return description


def encoding_of(description: dict[str, Any]) -> dict[str, Any]:
    """How a run's texts were encoded. One of workspace format 1 knows only its encoder's name and pooling."""
    settings = description["settings"]
    return {"encoder": settings["encoder"], "pooling": settings["pooling"], **description.get("encoding", {})}
