"""What users install, and what they stored with earlier releases."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from medgraph import Workspace
from medgraph.errors import InputError
from medgraph.graph.configuration import SETTINGS

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests/released"


def test_the_wheel_has_every_file_of_the_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    files = {path for path in (ROOT / "medgraph").rglob("*") if path.is_file() and "__pycache__" not in path.parts}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {ROOT / name for name in wheel.namelist() if name.startswith("medgraph/")} == files


def test_compose_runs_the_same_neo4j_on_loopback_with_no_default_password():
    compose = (ROOT / "docker-compose.yml").read_text()
    version = re.search(r"org\.neo4j:neo4j:([\d.]+)", (ROOT / "medgraph/graph/server/neo4j-jars.txt").read_text())[1]
    assert f"image: neo4j:{version}-community" in compose
    assert set(re.findall(r"- (.*):\d+:\d+$|- ()\d+:\d+$", compose, re.M)) == {("127.0.0.1", "")}
    assert set(re.findall(r"\$\{NEO4J_PASSWORD(..)", compose)) == {":?"}


def test_a_released_classifier_scores_as_it_did(tmp_path, monkeypatch):
    """Within what another CPU's int8 arithmetic does to text vectors."""
    monkeypatch.delenv("NEO4J_URI", raising=False)
    folder = shutil.copytree(RELEASED / "minilm", tmp_path / "workspace")
    for case in json.loads((RELEASED / "minilm.json").read_text()):
        assert Workspace(folder).predict("topics", case["row"])[0]["scores"] == pytest.approx(case["scores"], abs=0.03)
    description = folder / "classifiers/topics/classifier.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="'topics' has format 99"):
        Workspace(folder).predict("topics", text="malaria")


def test_compose_has_the_own_servers_settings_and_time_to_stop():
    compose = (ROOT / "docker-compose.yml").read_text()
    settings = {
        name.replace("_", ".").replace("..", "_"): value
        for name, value in re.findall(r'NEO4J_([a-z_]+): "?([^"\n]+)', compose)
    }
    assert settings.items() >= SETTINGS.items() and "stop_grace_period: 10m" in compose
