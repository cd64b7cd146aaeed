"""An embedding run: a graph, its vectors and how they were made, in memory or as a folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medgraph.common import arrays
from medgraph.common.arrays import Flags, Floats, Ints
from medgraph.common.files import write_json
from medgraph.common.triples import Triples
from medgraph.embed.interactions import Interaction, interaction_of
from medgraph.embed.run_files import FORMAT, describe, encoding_of, unknown_relations
from medgraph.embed.settings import Settings
from medgraph.errors import InputError
from medgraph.schema import RELATIONS

_ARRAYS = ("graph_embedding", "relations", "text_embedding", "signatures", "fresh")


@dataclass(frozen=True)
class Run:
    id: str  # names the vector space, which a refresh keeps
    settings: Settings
    record: dict[str, Any]  # when, from which data, on which device
    triples: Triples
    graph_embedding: Floats  # (nodes, dimension)
    relations: Floats  # (relations, dimension), by their numbers in the schema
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
    def relation_vectors(self) -> dict[str, Floats]:
        """By name, for the relations that the run was trained on."""
        absent = {*unknown_relations(self.record), *self.settings.skip_relations}
        return {name: self.relations[link.number] for name, link in RELATIONS.items() if name not in absent}

    @property
    def text_hashes(self) -> NDArray[np.uint64]:
        return (self.signatures - self.triples.signatures)[: self.triples.text_nodes]

    def scores(self, relation: str, heads: Ints, tails: slice) -> Floats:
        """(heads, tails): the model's score of each possible link."""
        vector = self.relations[RELATIONS[relation].number]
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
        """A PyKEEN model with these vectors. Its ids are the `node` numbers and the relations' numbers."""
        import torch
        from pykeen.models import ERModel
        from pykeen.nn.init import PretrainedInitializer
        from pykeen.triples import KGInfo

        def table(vectors: Floats) -> dict[str, Any]:
            tensor = torch.tensor(vectors)
            if self.interaction.operator != "complex":
                return {"shape": tensor.shape[1], "initializer": PretrainedInitializer(tensor)}
            pairs = torch.stack(tensor.chunk(2, 1), -1).flatten(1)  # PyKEEN interleaves the two parts
            return {"shape": tensor.shape[1] // 2, "dtype": torch.cfloat, "initializer": lambda _: pairs}

        return ERModel(
            triples_factory=KGInfo(self.triples.nodes, len(self.relations), create_inverse_triples=False),
            interaction=self.interaction.to_pykeen(),
            entity_representations_kwargs=table(self.graph_embedding),
            relation_representations_kwargs=table(self.relations),
            random_seed=self.settings.seed,
        )
