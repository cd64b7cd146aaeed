// Lists are copied, since the importer stores an empty one as bytes.
MATCH (p:Work {id: $id})
RETURN [it IN coalesce(p.publication_types, []) | it] AS publication_types,
  [it IN coalesce(p.keywords, []) | it] AS keywords,
  p.embedding_run IS NOT NULL AS embedded, head([(p)-[:PUBLISHED_IN]->(j) | j.nlm_id]) AS nlm_id,
  COLLECT {
    MATCH (p)-[link:INDEXED_WITH]->(m)
    RETURN m {.ui, name: coalesce(m.name, m.ui), major: link.major, qualifiers: [it IN coalesce(link.qualifiers, []) | it]}
    ORDER BY link.major DESC, m.name
  } AS headings,
  COLLECT { MATCH (p)-[:HAS_CONCEPT]->(m) RETURN m {.ui, name: coalesce(m.name, m.ui)} ORDER BY m.name } AS concepts,
  COUNT { (p)-[:CITES]->() } AS reference_count,
  COLLECT { MATCH (p)-[:CITES]->(w) RETURN w.id ORDER BY w:Paper DESC, w.year DESC, w.id LIMIT $k } AS references,
  COLLECT { MATCH (p)<-[:CITES]-(w) RETURN w.id ORDER BY coalesce(w.year, 0) DESC, w.id LIMIT $k } AS citers
