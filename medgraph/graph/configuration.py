"""The settings of a workspace's own Neo4j server, and the memory that it gets."""

import re
from dataclasses import dataclass
from pathlib import Path

from medgraph.common import memory

_ACCESS = {
    "server.default_listen_address": "127.0.0.1",
    "server.http.enabled": "false",
    "dbms.security.auth_enabled": "true",
}
# docker-compose.yml has these too.
SETTINGS = {
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "dbms.fleet_manager.enabled": "false",
    "server.fleet_discovery.enabled": "false",
    "dbms.security.allow_csv_import_from_file_urls": "false",
    "internal.dbms.cypher_ip_blocklist": "0.0.0.0/0,::/0",
    "db.tx_log.preallocate": "false",  # or an empty store takes 500 MB
    "db.tx_log.rotation.retention_policy": "keep_none",  # or each write-back leaves its size in logs
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",  # or stopping takes 10 s
}
# Neo4j builds a vector index in small segments. That is quickest, until there are so many that it merges them.
_LARGE_STORE = 2 << 30
_LARGE_SETTINGS = {
    "internal.dbms.index.vector.population_ram_buffer_size": "32",
    "internal.dbms.index.vector.post_population_compaction": "NONE",
    "internal.dbms.index.lucene.max_merge": "16",  # MB; or the next write merges them after all, which delays a stop
}
DATA, LOGS = "server.directories.data", "server.directories.transaction.logs.root"


@dataclass(frozen=True)
class Folders:
    """Where a server keeps its graph, which `local.conf` may have moved."""

    data: Path
    transactions: Path

    @classmethod
    def of(cls, home: Path) -> "Folders":
        settings = _read(home / "conf/local.conf")
        data = home / settings.get(DATA, "data")
        return cls(data, data / settings.get(LOGS, "transactions"))

    @property
    def store(self) -> Path:
        return self.data / "databases/neo4j"

    @property
    def log(self) -> Path:
        return self.transactions / "neo4j"


def for_server(home: Path, port: int) -> Path:
    """Lines of the user's own `local.conf` take precedence."""
    settings = {
        "server.bolt.listen_address": f"127.0.0.1:{port}",
        "server.bolt.advertised_address": f"127.0.0.1:{port}",
        "server.memory.pagecache.size": f"{max(_megabytes() // 5, 128)}m",
    }
    large = sum(file.stat().st_size for file in Folders.of(home).store.glob("neostore*")) > _LARGE_STORE
    return write(home / "conf", settings | (_LARGE_SETTINGS if large else {}) | _read(home / "conf/local.conf"))


def write(folder: Path, settings: dict[str, str]) -> Path:
    """Write neo4j.conf, and return its folder."""
    folder.mkdir(exist_ok=True)
    lines = ["# Rewritten at each start. Put your own settings in local.conf."]
    lines += [f"{key}={value}" for key, value in (_ACCESS | SETTINGS | settings).items()]
    (folder / "neo4j.conf").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder


def last_port(home: Path) -> int:
    port = _read(home / "conf/neo4j.conf").get("server.bolt.listen_address", "").rpartition(":")[2]
    return int(port) if port.isdigit() else 0


def without_folders(local: str) -> str:
    """A `local.conf` for another workspace, whose server must not open this one's graph."""
    return re.sub(r"(?m)^(?=\s*server\.directories\.)", "# ", local)


def _read(path: Path) -> dict[str, str]:
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
    pairs = (line.partition("=") for line in lines if not line.lstrip().startswith("#"))
    return {key.strip(): value.strip() for key, sign, value in pairs if sign}


def server_heap() -> list[str]:
    heap = min(max(_megabytes() // 6, 768), 16_384)
    return [f"-Xms{heap // 3}m", f"-Xmx{heap}m"]


def admin_heap() -> str:
    return f"-Xmx{max(_megabytes() // 8, 768)}m"


def _megabytes() -> int:
    return memory.total() >> 20
