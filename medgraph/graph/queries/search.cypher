// Full-text search, filters, and the reasons for a similar paper or a suggestion.

// name: create_word_index
// Filled and kept up in the background, so that loads do not wait for it; `search` does.
CREATE FULLTEXT INDEX paper_words IF NOT EXISTS FOR (n:Paper) ON EACH [n.title, n.abstract, n.keywords]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'english', `fulltext.eventually_consistent`: true}}

// name: drop_word_index
DROP INDEX paper_words IF EXISTS

// name: has_word_index
SHOW INDEXES YIELD name WHERE name = 'paper_words' RETURN count(*) > 0 AS found

// name: await_index
CALL db.awaitIndex($name, 1000000)

// name: await_words
CALL db.index.fulltext.awaitEventuallyConsistentIndexRefresh()

// name: _filters
($from_year IS NULL OR p.year >= $from_year)
  AND ($to_year IS NULL OR p.year <= $to_year)
  AND ($publication_type IS NULL OR any(type IN p.publication_types WHERE toLower(type) = toLower($publication_type)))
  AND ($journals IS NULL OR EXISTS { (p)-[:PUBLISHED_IN]->(j) WHERE j.nlm_id IN $journals })
  AND ($terms IS NULL OR EXISTS { (p)-[:INDEXED_WITH|HAS_CONCEPT]->(m) WHERE $terms[m.ui] })

// name: search_words
CALL db.index.fulltext.queryNodes('paper_words', $query) YIELD node AS p
WHERE <<_filters>>
RETURN p.id AS id LIMIT $k

// name: scan_words
// For as long as a load has dropped the full-text index.
MATCH (p:Paper) WHERE <<_filters>>
WITH p, toLower(coalesce(p.title, '') + ' ' + coalesce(p.abstract, '')) AS text
WITH p, size([word IN $words WHERE text CONTAINS word]) AS found WHERE found > 0
RETURN p.id AS id ORDER BY found DESC, id LIMIT $k

// name: filter_papers
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE <<_filters>>
RETURN collect(id) AS ids

// name: filter_all_papers
MATCH (p:Paper) WHERE <<_filters>>
RETURN collect(p.id) AS ids

// name: filter_papers_of_terms
// As filter_all_papers, starting from the terms. It stops after $most papers.
UNWIND keys($terms) AS ui
MATCH (:Mesh {ui: ui})<-[:INDEXED_WITH|HAS_CONCEPT]-(p)
WITH DISTINCT p WHERE <<_filters>>
WITH p LIMIT $most
RETURN collect(p.id) AS ids

// name: explain_paper
// What each paper shares with the seeds. Only papers' own links are followed, never those of a busy term.
WITH COLLECT { MATCH (s:Work) WHERE s.id IN $papers RETURN s } AS seeds
WITH seeds,
  COLLECT { UNWIND seeds AS s MATCH (s)-[:CITES|WRITTEN_BY|INDEXED_WITH]->(n) RETURN DISTINCT id(n) }
    + COLLECT { MATCH (m:Mesh) WHERE m.ui IN $terms RETURN id(m) } AS targets,
  COLLECT { UNWIND seeds AS s MATCH (s)<-[:CITES]-(n) RETURN DISTINCT id(n) } AS citers
UNWIND $keys AS key
MATCH (p:Work {id: key}) WHERE p:Paper
RETURN <<_card>>,
  EXISTS { (p)-[:CITES]->(s) WHERE s IN seeds } AS cites_seed,
  id(p) IN targets AS cited_by_seed,
  COUNT { (p)-[:CITES]->(n) WHERE id(n) IN targets } AS shared_references,
  COUNT { (p)<-[:CITES]-(n) WHERE id(n) IN citers } AS shared_citers,
  COLLECT { MATCH (p)-[:WRITTEN_BY]->(n) WHERE id(n) IN targets RETURN DISTINCT n.name AS name ORDER BY name } AS shared_authors,
  // The rarest terms say most.
  COLLECT {
    MATCH (p)-[:INDEXED_WITH]->(n) WHERE id(n) IN targets
    RETURN coalesce(n.name, n.ui) ORDER BY COUNT { (n)<-[:INDEXED_WITH]-() }, n.name
  } AS shared_terms

// name: explain_mesh
// The seeds' papers are collected once: a term such as "Humans" has most of the graph.
WITH COLLECT { MATCH (s:Mesh) WHERE s.ui IN $terms RETURN s } AS seeds,
  COLLECT { MATCH (s:Work)-[:INDEXED_WITH|HAS_CONCEPT]->(n) WHERE s.id IN $papers RETURN n } AS headings
WITH seeds, headings, COLLECT { UNWIND seeds AS s MATCH (s)<-[:INDEXED_WITH|HAS_CONCEPT]-(p) RETURN id(p) } AS theirs
UNWIND $keys AS key
MATCH (m:Mesh {ui: key})
RETURN m.ui AS ui, m.name AS name, m IN headings AS indexes_seed,
  EXISTS { (m)-[:BROADER|MAPPED_TO]-(s) WHERE s IN seeds } AS adjacent,
  COUNT { MATCH (m)<-[:INDEXED_WITH|HAS_CONCEPT]-(p) WHERE id(p) IN theirs RETURN DISTINCT p } AS shared_papers

// name: link_tails
// The present targets of some papers' links.
UNWIND $ids AS id
MATCH (p:Work {id: id})
RETURN id, [(p)-[:<<type>>]->(n) | n.<<key>>] AS targets

// name: node_names
UNWIND $keys AS key
MATCH (n:<<label>> {<<key>>: key}) WHERE NOT n:Work OR n:Paper
RETURN key, coalesce(n.title, n.name) AS name
