"""What users stored with a release opens whole. `tests/released/pin.py` made the archives."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.released import pin

ROOT = Path(__file__).parents[1]


@pytest.fixture
def released(tmp_path, monkeypatch):
    monkeypatch.delenv("NEO4J_URI", raising=False)
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def answers(released, workspace):
    """In a process of its own, since the hub's client reads its settings on import."""
    command = [sys.executable, "-m", "tests.released.pin", "ask", workspace.folder]
    result = subprocess.run(command, cwd=ROOT, env=os.environ | pin.environment(released), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)


@pytest.mark.parametrize("source", ["workspace", "backup.zip"])
def test_format_1_opens_whole(released, own, source):
    workspace = own(source.removesuffix(".zip"))
    if source == "backup.zip":
        workspace.db_restore(released / source)
    found, expected = answers(released, workspace), json.loads((released / "answers.json").read_text())
    # Within what another CPU's int8 arithmetic does to the vectors of new texts.
    assert found.pop("scores") == {name: pytest.approx(own, abs=0.02) for name, own in expected.pop("scores").items()}
    assert found == expected
