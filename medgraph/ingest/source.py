"""Input files: finding them, naming them and reading their bytes within limits."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from isal import igzip, isal_zlib

from medgraph.common.files import files_under
from medgraph.errors import InputError
from medgraph.progress import Advance

BLOCK = 256 << 10  # a tree of this much XML stays in the CPU's cache
# A gzip file may unpack to the larger of these. NLM's own unpack to about 10 to 20 times their size.
MAX_UNPACKED = 512 << 20
MAX_RATIO = 200

_COMPANION = re.compile(r"\..*|~\$.*|readme.*|thumbs\.db|desktop\.ini|.*(\.md5|\.part|_stats\.html)", re.I)


@dataclass(frozen=True)
class Source:
    path: str
    name: str
    size: int
    modified: int  # microseconds
    digest: str

    @classmethod
    def of(cls, path: Path) -> "Source":
        if not path.is_file():
            raise InputError("not a regular file" if path.exists() else "no such file or folder")
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        stat = path.stat()
        return cls(str(path), path.name, stat.st_size, stat.st_mtime_ns // 1000, digest)

    @property
    def key(self) -> str:
        """What makes two files the same: content, and the name because NLM's files rank by it."""
        return f"{self.name}:{self.digest}"

    @cached_property
    def table(self) -> str:
        return table_at(self.path)

    def blocks(self, advance: Advance) -> Iterator[bytes]:
        """The content, unpacked if it is gzip. `advance` is called with the bytes read from disk."""
        limit = max(MAX_UNPACKED, MAX_RATIO * self.size)
        unpacked = position = 0
        with Path(self.path).open("rb") as file:
            stream = igzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            try:
                while block := stream.read(BLOCK):
                    if (unpacked := unpacked + len(block)) > limit:
                        raise InputError(f"unpacks to more than the limit of {limit >> 20:,} MB")
                    advance(file.tell() - position)
                    position = file.tell()
                    yield block
            except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
                raise InputError(f"the gzip data is truncated or damaged ({error})") from error


def table_at(path: str) -> str:
    """What makes a table the same table after an edit: its place."""
    return hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:12]


def expand(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Each file once. A folder stands for all files below it but checksums, READMEs, hidden ones and workspaces."""
    files: list[Path] = []
    for path in (Path(path).expanduser().absolute() for path in paths):
        if not path.is_dir():
            files.append(path)
            continue
        if not (found := files_under(path, _is_companion)):
            raise InputError(f"{path}: the folder holds no files to load.")
        files += found
    return list(dict.fromkeys(files))


def _is_companion(path: Path) -> bool:
    return bool(_COMPANION.fullmatch(path.name)) or (path.is_dir() and (path / "workspace.json").exists())
