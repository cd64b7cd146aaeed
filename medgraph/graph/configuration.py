"""The settings of a workspace's own Neo4j server, and the memory that it gets."""

from pathlib import Path

from medgraph import memory

_SETTINGS = {
    "server.default_listen_address": "127.0.0.1",
    "server.http.enabled": "false",
    "dbms.security.auth_enabled": "true",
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


def for_server(home: Path, port: int) -> Path:
    settings = {
        "server.bolt.listen_address": f"127.0.0.1:{port}",
        "server.bolt.advertised_address": f"127.0.0.1:{port}",
        "server.memory.pagecache.size": f"{max(_megabytes() // 5, 128)}m",
    }
    large = sum(file.stat().st_size for file in home.glob("data/databases/neo4j/neostore*")) > _LARGE_STORE
    return write(home, settings | (_LARGE_SETTINGS if large else {}))


def write(home: Path, settings: dict[str, str]) -> Path:
    """Write neo4j.conf, and return its folder. Lines of the user's own `local.conf` beside it take precedence."""
    folder, settings = home / "conf", _SETTINGS | settings
    folder.mkdir(exist_ok=True)
    if (local := folder / "local.conf").exists():
        pairs = (line.partition("=") for line in local.read_text().splitlines() if not line.startswith("#"))
        settings = settings | {key.strip(): value.strip() for key, sign, value in pairs if sign}
    lines = ["# Rewritten at each start. Put your own settings in local.conf."]
    (folder / "neo4j.conf").write_text("\n".join(lines + [f"{k}={v}" for k, v in settings.items()]) + "\n")
    return folder


def server_heap() -> list[str]:
    heap = min(max(_megabytes() // 6, 768), 16_384)
    return [f"-Xms{heap // 3}m", f"-Xmx{heap}m"]


def admin_heap() -> str:
    return f"-Xmx{max(_megabytes() // 8, 768)}m"


def _megabytes() -> int:
    return memory.total() >> 20
