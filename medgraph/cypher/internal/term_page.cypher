MATCH (m:Mesh {ui: $ui})
RETURN m.ui AS ui, coalesce(m.name, m.ui) AS name, m.scope_note AS scope_note, m:Supplement AS supplement,
  [term IN coalesce(m.terms, []) WHERE term <> m.name] AS entry_terms,
  [it IN coalesce(m.tree_numbers, []) | it] AS tree_numbers,
  COLLECT { MATCH (m)-[:BROADER*1..16]->(d) WITH DISTINCT d RETURN d {.ui, .name, .tree_numbers} } AS above,
  COLLECT { MATCH (m)-[:MAPPED_TO]->(d) RETURN d {.ui, name: coalesce(d.name, d.ui)} ORDER BY d.name } AS mapped_to,
  COLLECT {
    MATCH (m)<-[:BROADER]-(d)
    RETURN d {.ui, .name, papers: COUNT { (d)<-[:INDEXED_WITH]-() }} ORDER BY d.name
  } AS narrower
