import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import HealthCheck, settings

from medgraph import Workspace
from medgraph.graph import vector_index
from medgraph.graph.database import Database
from medgraph.graph.server.control import Server
from tests.fixtures import ODD, article, article_set, descriptor_set, labelled, supplement_set, topic_article, write
from tests.nlm_server import NlmServer

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated():
    """No test may reach the developer's own database, or NLM."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("NEO4J_", "NCBI_", "MEDGRAPH_WORKSPACE")):
                patch.delenv(name)
        for service in ("EUTILS", "PUBMED", "MESH"):
            patch.setenv(f"MEDGRAPH_{service}_URL", "unset:")
        yield


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """One real server for most tests, which reach it as a server of the user's own.

    It speaks Cypher 25, as Neo4j's image does. Workspaces' own servers speak Cypher 5.
    """
    server = Server(tmp_path_factory.mktemp("server"))
    write(server.home, "conf/local.conf", "db.query.default_language=CYPHER_25\n")
    yield server.start()
    server.stop()


def wipe(address):
    with Database(address) as database:
        vector_index.drop_indexes(database)
        with database.session() as session:
            session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS").consume()


@contextmanager
def on_empty_server(address, folder):
    wipe(address)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_URI", address.uri)
        patch.setenv("NEO4J_PASSWORD", address.password)
        patch.setenv("MEDGRAPH_WORKSPACE", str(folder))
        with Workspace() as workspace:
            yield workspace


@pytest.fixture
def workspace(address, tmp_path):
    with on_empty_server(address, tmp_path / "workspace") as workspace:
        yield workspace


@pytest.fixture
def own(tmp_path):
    """Makes workspaces that run their own servers, and stops those afterwards."""
    made = []

    def make(name="own"):
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("NEO4J_URI", raising=False)
            made.append(workspace := Workspace(tmp_path / name))
            workspace.status()
        return workspace

    yield make
    for workspace in made:
        workspace.db_stop()
        shutil.rmtree(workspace.folder, ignore_errors=True)


@pytest.fixture(scope="session")
def topic_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    write(folder, "papers.xml", article_set(*map(topic_article, range(1, 121))))
    write(folder, "desc2026.xml", descriptor_set())
    write(folder, "supp2026.xml", supplement_set())
    return folder


@pytest.fixture(scope="module")
def embedded(address, topic_files, tmp_path_factory):
    """For a module whose tests only read."""
    with on_empty_server(address, tmp_path_factory.mktemp("embedded")) as workspace:
        workspace.load(topic_files)
        workspace.embed()
        yield workspace


@pytest.fixture(scope="module")
def browsable(address, topic_files, tmp_path_factory):
    """As `embedded`, with a classifier, and with a retracted paper whose text looks like markup."""
    folder = tmp_path_factory.mktemp("browsable")
    odd = article(
        500,
        escape(ODD),
        f"{ODD} Malaria and senility.",
        ["A <i>Roe&Co"],
        ["D000006"],
        [1, 4],
        types=["Retracted Publication"],
    )
    with on_empty_server(address, folder / "workspace") as workspace:
        workspace.load(topic_files, write(folder, "odd.xml", article_set(odd)))
        workspace.embed()
        workspace.train("topics", labelled(1, 30))
        yield workspace


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, worker_id):
    """A plain BERT with random weights, in a folder: another dimension than the default encoder's."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel

    from medgraph.embed.settings import Settings

    folder = tmp_path_factory.mktemp(f"bert-{worker_id}-")  # so that each process has its own in the user's cache
    torch.manual_seed(0)
    BertModel(
        BertConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
    ).save_pretrained(folder)
    AutoTokenizer.from_pretrained(Settings.encoder).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def real_data():
    folder = Path(os.environ.get("MEDGRAPH_TEST_DATA", "no such folder"))
    if not folder.is_dir():
        pytest.skip("MEDGRAPH_TEST_DATA names no folder")
    return folder


@pytest.fixture
def nlm_server(monkeypatch):
    with NlmServer() as server:
        for service, path in (("EUTILS", ""), ("PUBMED", "/pubmed"), ("MESH", "/mesh")):
            monkeypatch.setenv(f"MEDGRAPH_{service}_URL", server.url + path)
        yield server
