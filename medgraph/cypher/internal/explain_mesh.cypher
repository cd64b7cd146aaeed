// The seeds' papers are collected once: a term such as "Humans" has most of the graph.
WITH COLLECT { MATCH (s:Mesh) WHERE s.ui IN $terms RETURN s } AS seeds,
  COLLECT { MATCH (s:Work)-[:INDEXED_WITH|HAS_CONCEPT]->(n) WHERE s.id IN $papers RETURN n } AS headings
WITH seeds, headings, COLLECT { UNWIND seeds AS s MATCH (s)<-[:INDEXED_WITH|HAS_CONCEPT]-(p) RETURN id(p) } AS theirs
UNWIND $keys AS key
MATCH (m:Mesh {ui: key})
RETURN m.ui AS ui, m.name AS name, m IN headings AS indexes_seed,
  EXISTS { (m)-[:BROADER|MAPPED_TO]-(s) WHERE s IN seeds } AS adjacent,
  COUNT { MATCH (m)<-[:INDEXED_WITH|HAS_CONCEPT]-(p) WHERE id(p) IN theirs RETURN DISTINCT p } AS shared_papers
