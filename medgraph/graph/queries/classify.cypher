// What classifiers read, and their predictions.

// name: read_documents
// What a classifier reads of works. One that is only cited has its citers.
UNWIND $ids AS asked
OPTIONAL MATCH (alias:MedgraphAlias {id: asked})
MATCH (p:Work {id: coalesce(alias.same_as, asked)})
RETURN asked, p.id AS key, p:Paper AS loaded, p.title AS title, p.abstract AS abstract, p.year AS year,
  p.doi AS doi, p.publication_types AS types, head([(p)-[:PUBLISHED_IN]->(j) | j.name]) AS journal,
  COLLECT { MATCH (p)-[link:WRITTEN_BY]->(a) RETURN a.name ORDER BY link.position } AS authors,
  [(p)-[:INDEXED_WITH|HAS_CONCEPT]->(m) | coalesce(m.name, m.ui)] AS headings,
  COLLECT { MATCH (p)-[:CITES]->(w) RETURN w.id ORDER BY w.id } AS references,
  COLLECT { MATCH (p)<-[:CITES]-(w) RETURN w.id ORDER BY w.id LIMIT 2000 } AS citers

// name: read_vocabulary
// Named descriptors, and the supplementary records that papers use, in rows of bounded size.
CALL () {
  MATCH (m:Descriptor) RETURN m
  UNION ALL
  MATCH (m:Supplement) WHERE EXISTS { (m)<-[:HAS_CONCEPT]-() } RETURN m
}
WITH m WHERE m.name IS NOT NULL AND m.retired IS NULL
RETURN id(m) / 20000 AS page,
  collect([m.ui, m.name, coalesce(m.terms, []), coalesce(m.tree_numbers, []), [(m)-[:MAPPED_TO]->(d) | d.ui]]) AS terms

// name: term_texts
UNWIND $uis AS ui
MATCH (n:Mesh {ui: ui})
RETURN ui, <<_text>> AS text

// name: paper_ids
MATCH (p:Paper) WHERE NOT $indexed OR EXISTS { (p)-[:INDEXED_WITH]->() }
RETURN id(p) / 100000 AS page, collect(p.id) AS ids

// name: papers_with_terms
UNWIND $uis AS ui
MATCH (:Mesh {ui: ui})<-[:INDEXED_WITH]-(p)
RETURN collect(DISTINCT p.id) AS ids

// name: _predictions
[key IN keys(p) WHERE key =~ '(?s)score_[^:]+:.*' OR (key STARTS WITH 'predicted_'
  AND any(other IN keys(p) WHERE other STARTS WITH 'score_' + substring(key, 10) + ':'))]

// name: write_predictions
// Scores of labels that the classifier no longer has are removed.
UNWIND $rows AS row
MATCH (p:Work {id: row.id}) WHERE p:Paper
FOREACH (key IN [key IN keys(p) WHERE key STARTS WITH $prefix AND row.values[key] IS NULL] | REMOVE p[key])
SET p += row.values
RETURN count(p) AS papers

// name: remove_predictions
// Those of one classifier.
MATCH (p:Paper) WHERE p[$labels] IS NOT NULL
WITH p LIMIT $limit
FOREACH (key IN [key IN keys(p) WHERE key = $labels OR key STARTS WITH $prefix] | REMOVE p[key])
RETURN count(p) AS papers
