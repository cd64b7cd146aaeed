"""A document as the transformer's input: subwords, then a token for the paper, then one for each MeSH mention."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from medgraph.classify.corpus import Corpus, Sources
from medgraph.classify.options import Options
from medgraph.classify.serialization import Stored
from medgraph.common.arrays import Floats
from medgraph.embed.run import Run
from medgraph.errors import InputError

_ENTITY_KINDS = ("entities", "entity-graph")


@dataclass(frozen=True)
class Input:
    ids: list[int]
    tokens: dict[str, Floats]  # the vectors that follow the subwords, by kind
    positions: list[int]  # of both: the paper has that of [CLS], and an entity that of its first subword
    paper: Floats
    terms: list[int]


@dataclass(frozen=True)
class InputLayout(Stored):
    tokenizer: str
    max_tokens: int  # tokens of all kinds
    kinds: list[str]
    reads_paper: bool
    mask: int | None  # the id that hides the mentions, if they are hidden

    @classmethod
    def of(cls, tokenizer: Tokenizer, mask: int | None, max_tokens: int, options: Options) -> "InputLayout":
        if options.mask_entities and mask is None:
            raise InputError(f"{options.encoder} has no mask token, so it cannot mask entities.")
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        reads_paper = "paper" in options.inputs or "vector" in options.head_parts
        return cls(
            tokenizer.to_str(), max_tokens, list(options.inputs), reads_paper, mask if options.mask_entities else None
        )

    @cached_property
    def _subwords(self) -> Tokenizer:
        return Tokenizer.from_str(self.tokenizer)

    def widths(self, sources: Sources) -> dict[str, int]:
        """The dimension of each kind of vector."""
        runs = self._entity_runs(sources) | ({"paper": sources.run} if self.reads_paper and sources.run else {})
        return {kind: run.graph_embedding.shape[1] for kind, run in runs.items()}

    def inputs(self, corpus: Corpus) -> list[Input]:
        sources, runs = corpus.sources, self._entity_runs(corpus.sources)
        texts = [self._text(corpus, document.text, len(runs)) for document in corpus.documents]
        terms = np.unique([term for _, mentions in texts for _, term in mentions]).astype(np.int64)
        uis = [sources.vocabulary.uis[term] for term in terms]
        tables = {kind: _term_vectors(sources, run, uis) for kind, run in runs.items()}
        papers = corpus.graph_vectors if self.reads_paper else np.empty((len(corpus), 0), np.float32)
        inputs = []
        for (ids, mentions), paper in zip(texts, papers, strict=True):
            mentioned = [term for _, term in mentions]
            tokens = {"paper": paper[None]} if "paper" in self.kinds else {}
            positions = [*range(len(ids)), *[0] * len(tokens), *[place for place, _ in mentions] * len(runs)]
            tokens |= {kind: table[np.searchsorted(terms, mentioned)] for kind, table in tables.items()}
            inputs.append(Input(ids, tokens, positions, paper, mentioned))
        return inputs

    def _text(self, corpus: Corpus, text: str, tokens_per_mention: int) -> tuple[list[int], list[tuple[int, int]]]:
        """The subwords that leave room for their mentions, and each mention's first subword and term."""
        encoding = self._subwords.encode(text)
        ids, mentions = encoding.ids, []
        for start, end, term in corpus.sources.vocabulary.mentions(text):
            first = encoding.char_to_token(start)
            if first is not None and not text[encoding.offsets[first][0] : start].strip():
                mentions.append((first, term))
                last = encoding.char_to_token(end - 1) or len(ids) - 2
                if self.mask is not None:
                    ids[first : last + 1] = [self.mask] * (last + 1 - first)
        max_tokens = self.max_tokens - ("paper" in self.kinds)
        if "text" not in self.kinds:
            return [ids[0], ids[-1]], mentions[: (max_tokens - 2) // max(tokens_per_mention, 1)]
        costs = np.ones(len(ids) - 1, int)
        costs[[first for first, _ in mentions]] += tokens_per_mention
        kept = int((costs.cumsum() < max_tokens).sum())
        return [*ids[:kept], ids[-1]], [mention for mention in mentions if mention[0] < kept]

    def _entity_runs(self, sources: Sources) -> dict[str, Run]:
        runs = zip(_ENTITY_KINDS, (sources.run, sources.entity_run), strict=True)
        return {kind: run for kind, run in runs if run and kind in self.kinds}


def _term_vectors(sources: Sources, run: Run, uis: list[str]) -> Floats:
    """A term that the run lacks has its text vector, from which training would have started it."""
    rows = run.triples.rows_of(uis, "descriptor", "supplement")
    vectors = run.graph_embedding[rows]
    if absent := [ui for ui, row in zip(uis, rows, strict=True) if row < 0]:
        vectors[rows < 0] = sources.encode_as(run, sources.term_texts(absent))
    return vectors
