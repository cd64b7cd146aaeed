"""MEDLINE and MeSH as a Neo4j literature graph, with a vector on every paper and term."""

from medgraph.errors import MedgraphError
from medgraph.workspace import Workspace

__version__ = "0.3.0"
__all__ = ["MedgraphError", "Workspace", "__version__"]
