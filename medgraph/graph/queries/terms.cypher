// MeSH records and their tree.

// name: write_terms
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

// name: merge_terms
// Make sure that terms exist. Until MeSH fills one in, it has the last of its spellings in sort order.
UNWIND $terms AS term
MERGE (m:Mesh {ui: term[0]}) ON CREATE SET m:<<label>>
WITH m, term WHERE m.terms IS NULL AND term[1] > coalesce(m.name, '')
SET m.name = term[1]

// name: map_terms
// Replace the mappings of supplementary records, and say what they pointed at.
UNWIND $rows AS row
MATCH (m:Mesh {ui: row[0]})
CALL (m) { MATCH (m)-[link:MAPPED_TO]->(old) DELETE link RETURN collect(id(old)) AS olds }
CALL (m, row) { UNWIND row[1] AS ui MATCH (d:Mesh {ui: ui}) CREATE (m)-[:MAPPED_TO]->(d) }
UNWIND olds AS old
RETURN collect(DISTINCT old) AS released

// name: read_tree
// Each descriptor's tree numbers and present BROADER links.
MATCH (d:Descriptor) WHERE d.tree_numbers IS NOT NULL
RETURN collect([d.ui, d.tree_numbers, [(d)-[:BROADER]->(b) | b.ui]]) AS descriptors

// name: update_tree
CALL () {
  UNWIND $dropped AS pair
  MATCH (:Mesh {ui: pair[0]})-[link:BROADER]->(b) WHERE b.ui = pair[1]
  DELETE link
}
UNWIND $added AS pair
MATCH (d:Mesh {ui: pair[0]})
WITH d, pair
MATCH (b:Mesh {ui: pair[1]})
CREATE (d)-[:BROADER]->(b)

// name: term_subtree
// By tree-number prefix: following BROADER twice would give false ancestors.
MATCH (top:Mesh {ui: $ui})
RETURN [top.ui] + COLLECT {
  MATCH (d:Descriptor)
  WHERE any(number IN d.tree_numbers WHERE any(prefix IN top.tree_numbers WHERE number STARTS WITH prefix + '.'))
  RETURN d.ui
} AS uis

// name: known_tree_numbers
// Those of $numbers that are tree numbers.
MATCH (d:Descriptor)
UNWIND d.tree_numbers AS number
WITH number WHERE number IN $numbers
RETURN number

// name: newest_edition
MATCH (m:Mesh) RETURN max(m.edition) AS edition

// name: mesh_editions
// The MeSH records of each year, newest first, and how many of them an earlier year had too.
MATCH (m:<<label>>) WHERE m.terms IS NOT NULL AND m.retired IS NULL
RETURN coalesce(m.edition, 0) AS edition, count(*) AS records,
  count(CASE WHEN m.first_edition < m.edition THEN 1 END) AS renewed
ORDER BY edition DESC

// name: retire_terms
// They keep their name, for the papers that are indexed with them.
MATCH (m:<<label>>) WHERE m.terms IS NOT NULL AND m.retired IS NULL AND coalesce(m.edition, 0) < $edition
SET m.retired = true, m.tree_numbers = [], m.terms = [m.name]
WITH m
CALL (m) { MATCH (m)-[link:MAPPED_TO]->() DELETE link }
RETURN count(m) AS retired
