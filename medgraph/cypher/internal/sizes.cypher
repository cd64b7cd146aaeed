// From Neo4j's own counters, so it takes no longer on a large graph.
RETURN [
  COUNT { (:Paper) }, COUNT { (:Mesh) }, COUNT { ()-[:CITES]->() }, COUNT { ()-[:WRITTEN_BY]->() },
  COUNT { ()-[:PUBLISHED_IN]->() }, COUNT { ()-[:IN_YEAR]->() }, COUNT { ()-[:INDEXED_WITH]->() },
  COUNT { ()-[:HAS_CONCEPT]->() }, COUNT { ()-[:BROADER]->() }, COUNT { ()-[:MAPPED_TO]->() }
] AS sizes
