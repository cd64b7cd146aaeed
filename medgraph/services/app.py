"""`app`: start Streamlit's server in this process."""

import os
import socket
from pathlib import Path

from medgraph.errors import InputError
from medgraph.progress import log

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SETTINGS = {
    "browser.gatherUsageStats": "false",
    "client.disableDataExport": "true",  # Streamlit's own CSV export would let a title run as a formula
    "client.showErrorDetails": "none",
    "client.toolbarMode": "minimal",
    "global.developmentMode": "false",
    "runner.magicEnabled": "false",
    "runner.postScriptGC": "false",  # a full collection after every page takes longer than the page
    "server.fileWatcherType": "none",
    "server.maxUploadSize": "500",
    "server.showEmailPrompt": "false",
    "theme.primaryColor": "#1f6fb2",
    "theme.baseFontSize": "15",
}


def serve(workspace: Path, host: str, port: int | None) -> None:
    from streamlit.web.cli import main

    if port is not None and not 1 <= port <= 65535:
        raise InputError(f"port must be from 1 to 65535, not {port}.")
    try:
        socket.create_server((host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port or 8501} ({error.strerror}). Choose another --port.") from None
    arguments = [f"--{name}={value}" for name, value in _SETTINGS.items()] + [f"--server.address={host}"]
    arguments += [f"--server.port={port}"] if port else []
    if host in ("0.0.0.0", "::"):  # or Streamlit asks a web service for this machine's public address
        arguments.append("--browser.serverAddress=localhost")
    if host in _LOOPBACK:  # so that no web site can reach it by pointing its own name at this machine
        arguments += [f"--server.allowedHosts={name}" for name in _LOOPBACK]
    else:
        log.warning("The app has no login: whoever can reach %s can read and add to the workspace.", host)
    os.environ["MEDGRAPH_WORKSPACE"] = str(workspace)
    main(["run", str(Path(__file__).parents[1] / "app/main.py"), *arguments], standalone_mode=False)
