"""What the commands do: a module for each, named as the command, and a few that several share.

A module is imported when it is first used, so that a query never waits for pyarrow, nor a load for torch.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from medgraph.services import (
        app,
        browse,
        classifiers,
        context,
        db,
        demo,
        embed,
        evaluate,
        export,
        fetch,
        label,
        load,
        paper_map,
        predict,
        query,
        remove,
        search,
        similar,
        status,
        suggest,
        train,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")


__all__ = [
    "app",
    "browse",
    "classifiers",
    "context",
    "db",
    "demo",
    "embed",
    "evaluate",
    "export",
    "fetch",
    "label",
    "load",
    "paper_map",
    "predict",
    "query",
    "remove",
    "search",
    "similar",
    "status",
    "suggest",
    "train",
]
