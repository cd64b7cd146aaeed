// Set MeSH records, but never an older edition over a newer one. Returns those whose mappings are to be written.
UNWIND $rows AS row
MERGE (m:Mesh {ui: row.ui}) ON CREATE SET m:<<label>>
WITH m, row, m.terms IS NULL AS added, coalesce(row.edition >= m.edition, true) AS current
WITH *, CASE WHEN added THEN row.first_edition ELSE coalesce(m.first_edition, m.edition, 0) END AS first
WITH *, CASE WHEN row.first_edition < first THEN row.first_edition ELSE first END AS first_edition
FOREACH (_ IN CASE WHEN coalesce(m.first_edition <> first_edition, true) THEN [1] END |
  SET m.first_edition = first_edition)
WITH m, row, added WHERE current AND NOT coalesce(m.retired AND coalesce(row.edition, 0) <= coalesce(m.edition, 0), false)
WITH m, row, added, COLLECT { MATCH (m)-[:MAPPED_TO]->(d) RETURN d.ui ORDER BY d.ui } AS mapped
WITH m, row, added, mapped <> row.mapped_to AS remapped,
  added OR [m.name, m.terms, coalesce(m.scope_note, ''), m.tree_numbers]
    <> [row.name, row.terms, coalesce(row.scope_note, ''), row.tree_numbers] AS changed
FOREACH (_ IN CASE WHEN changed OR remapped OR coalesce(m.edition, 0) <> coalesce(row.edition, 0) THEN [1] END |
  SET m.name = row.name, m.terms = row.terms, m.scope_note = row.scope_note, m.tree_numbers = row.tree_numbers,
    m.edition = row.edition, m.retired = null,
    m.stale = CASE WHEN (changed OR remapped) AND m.embedding_run IS NOT NULL THEN true ELSE m.stale END)
RETURN count(*) AS current, count(CASE WHEN added THEN 1 END) AS added,
  count(CASE WHEN NOT added AND (changed OR remapped) THEN 1 END) AS revised,
  collect(CASE WHEN remapped THEN row.ui END) AS remapped
