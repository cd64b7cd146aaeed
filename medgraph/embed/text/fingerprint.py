"""Fingerprints and prompts of text encoders, so that the vectors of two are never mixed."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from medgraph.common.files import files_under
from medgraph.errors import InputError

Prompts = tuple[str, str]  # before a query, and before a document

_CONFIG = "config_sentence_transformers.json"
# Families that were trained with prompts, and name them only in their model cards.
_FAMILIES = {
    r"(?<![a-z0-9])e5[-_](small|base|large)(?![-_]instruct)": ("query: ", "passage: "),
    r"bge-(small|base|large)-en": ("Represent this sentence for searching relevant passages: ", ""),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
}


def fingerprint(name: str, pooling: str) -> str:
    """A file name for a model. That of a folder follows the content of its files, wherever they are copied."""
    if not (folder := Path(name)).is_dir():
        return format_1_fingerprint(name, pooling)
    files = {file: file.stat() for file in files_under(folder, lambda path: path.name.startswith("."))}
    state = [
        (file.name, _digest(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)) for file, stat in files.items()
    ]
    return _named(folder, (pooling, state))


def format_1_fingerprint(name: str, pooling: str) -> str:
    """What classifiers and text vectors of workspace format 1 know a model by."""
    folder = Path(name)
    files = sorted(folder.rglob("*")) if folder.is_dir() else []
    state = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return _named(folder, (name, pooling, state))


def is_unchanged(encoding: Mapping[str, Any]) -> bool:
    """`encoding` has the `encoder`, `pooling` and `encoder_id` that some vectors were made with."""
    model = encoding["encoder"], encoding["pooling"]
    return encoding.get("encoder_id") in (None, fingerprint(*model), format_1_fingerprint(*model))


def check_unchanged(encoding: Mapping[str, Any], remedy: str) -> None:
    if not is_unchanged(encoding):
        fate = "has changed" if Path(encoding["encoder"]).is_dir() else "has gone"
        raise InputError(f"The encoder {encoding['encoder']} {fate} since it made the vectors. {remedy}")


@cache
def declared_prompts(name: str, fingerprint: str) -> Prompts:
    """Those in the model's own settings, or else those of its family."""
    config = _config(name)
    prompts = config.get("prompts") or {}
    default = prompts.get(config.get("default_prompt_name"), "")
    document = next((prompts[key] for key in ("document", "passage", "corpus") if prompts.get(key)), default)
    if (declared := (prompts.get("query") or default, document)) != ("", ""):
        return declared
    return next((pair for family, pair in _FAMILIES.items() if re.search(family, name.lower())), declared)


def _config(name: str) -> dict[str, Any]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with suppress(OSError, ValueError):  # most models have none; one that cannot be had fails when it is loaded
        path = Path(name, _CONFIG)
        if not Path(name).is_dir():
            downloaded = isinstance(try_to_load_from_cache(name, "config.json"), str)
            path = Path(hf_hub_download(name, _CONFIG, local_files_only=downloaded))
        return dict(json.loads(path.read_bytes()))
    return {}


@cache
def _digest(file: Path, *state: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, xxhash.xxh3_64).hexdigest()


def _named(folder: Path, facts: object) -> str:
    return f"{re.sub(r'[^A-Za-z0-9-]', '_', folder.name)[:60]}-{xxhash.xxh3_64_hexdigest(repr(facts).encode())}"
