"""Counts that separate readers gave for real files."""

import pytest

from medgraph.services import demo
from tests.fixtures import column

pytestmark = pytest.mark.real_data


def test_the_whole_update_file(own):
    report = own().load(demo.baseline_file("pubmed21n1298.xml.gz"), dry_run=True)
    assert (report.papers, report.deletions, sum(report.skipped.values())) == (20_783, 20, 5)


def test_alzheimer_and_everything_else(real_data, own):
    workspace = own()
    workspace.load(real_data / "pubmed/alzheimer", real_data / "mesh/full")
    counts = {
        "(:Paper)": 3690,
        "(:Journal)": 251,
        "(:Year)": 56,
        "()-[:INDEXED_WITH]->()": 57_135,
        "()-[:INDEXED_WITH {major: true}]->()": 14_806,
        "()-[:CITES]->()": 121_245,
        "()-[:CITES]->(:Paper)": 19_082,
        "(d:Descriptor) WHERE d.terms IS NOT NULL": 30_764,
        "(s:Supplement) WHERE s.terms IS NOT NULL": 323_304,
        "()-[:BROADER]->()": 42_021,
        "()-[:MAPPED_TO]->()": 435_430,
    }
    assert {pattern: column(workspace, f"MATCH {pattern} RETURN count(*)")[0] for pattern in counts} == counts
    report = workspace.load(real_data / "pubmed", real_data / "mesh")
    assert (report.failed, report.files_already_loaded) == ({}, 39)
    formats = column(workspace, "MATCH (p:Paper) WHERE p.format = 'medline' RETURN count(p)")
    assert formats == [300]
