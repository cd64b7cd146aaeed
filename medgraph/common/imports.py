"""Keep libraries from importing large optional ones that they will not need."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Refuse:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.names:
            raise ImportError(name)


@contextmanager
def without(*names: str) -> Iterator[None]:
    """Hide packages from the imports in the block. Only for processes that medgraph owns."""
    finder = _Refuse(names)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
