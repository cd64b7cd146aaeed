// What the app's pages show.

// name: _card
p.id AS id, p.pmid AS pmid, p.title AS title, p.year AS year,
  head([(p)-[:PUBLISHED_IN]->(j) | coalesce(j.abbreviation, j.name)]) AS journal,
  coalesce(p.retracted, false) AS retracted

// name: _listed
<<_card>>, p:Paper AS loaded, COUNT { (p)<-[:CITES]-() } AS citations

// name: paper_cards
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE p:Paper
RETURN <<_card>>

// name: listed_papers
UNWIND $ids AS id
MATCH (p:Work {id: id})
RETURN <<_listed>>

// name: papers_in_full
UNWIND $ids AS id
MATCH (p:Work {id: id})
RETURN <<_listed>>, p.abstract AS abstract, p.doi AS doi,
  COLLECT { MATCH (p)-[link:WRITTEN_BY]->(a) RETURN a.name ORDER BY link.position } AS authors,
  COLLECT { MATCH (p)-[link:WRITTEN_BY]->() RETURN link.last_name ORDER BY link.position } AS last_names

// name: paper_page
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

// name: term_page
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

// name: properties_of
MATCH (n:<<label>> {<<key>>: $key})
RETURN n {.name, .abbreviation, .orcid, .nlm_id} AS found

// name: papers_of
// The papers of some terms, an author or a journal: how many in each year, a page of the newest, and the terms and
// authors of the newest.
UNWIND $keys AS key
MATCH (n:<<label>> {<<key>>: key})
WITH n
MATCH (n)<-[:<<types>>]-(p)
WITH DISTINCT p
WITH coalesce(p.year, 0) AS year, collect(p) AS papers ORDER BY year DESC
WITH collect({year: year, papers: size(papers)}) AS years, collect(papers) AS groups
CALL (groups) {
  UNWIND groups AS group
  CALL (group) { UNWIND group AS p RETURN p ORDER BY p.pmid DESC, p.id }
  WITH p LIMIT $depth
  RETURN collect(p) AS newest
}
RETURN years, [p IN newest[$skip..$skip + $k] | p.id] AS ids,
  COLLECT {
    UNWIND newest[..$counted] AS p MATCH (p)-[link:INDEXED_WITH]->(m)
    WITH m, count(*) AS papers ORDER BY papers DESC, m.name LIMIT 200
    RETURN m {.ui, name: coalesce(m.name, m.ui), papers, overall: COUNT { (m)<-[:INDEXED_WITH]-() }}
  } AS terms,
  COLLECT {
    UNWIND newest[..$counted] AS p MATCH (p)-[:WRITTEN_BY]->(a)
    WITH a, count(DISTINCT p) AS papers ORDER BY papers DESC, a.name LIMIT 13
    RETURN a {.name, papers}
  } AS authors

// name: find_names
// Nodes with all of the words in one of their names, those with most papers first.
MATCH (n:<<label>>) WHERE n.<<key>> IS NOT NULL
  AND any(name IN <<names>> WHERE all(word IN $words WHERE toLower(name) CONTAINS word))
WITH n, COUNT { (n)<-[:<<types>>]-() } AS papers
WITH n, papers, coalesce(n.name, n.<<key>>) AS name
ORDER BY toLower(name) = $whole DESC, papers DESC, name LIMIT $k
RETURN n.<<key>> AS key, name, papers

// name: paper_neighbours
// All that a paper is linked to but its year, counted, and the first of each kind: loaded and much-cited works first.
MATCH (:Work {id: $id})-[link:CITES|WRITTEN_BY|INDEXED_WITH|HAS_CONCEPT|PUBLISHED_IN]-(n)
WITH n, collect(link)[0] AS link
WITH n, link, CASE
  WHEN n:Work THEN CASE WHEN endNode(link) = n THEN 'reference' ELSE 'citer' END
  WHEN n:Author THEN 'author' WHEN n:Journal THEN 'journal' ELSE 'term' END AS kind
ORDER BY n:Paper DESC, coalesce(link.major, false) DESC, link.position, COUNT { (n)<-[:CITES]-() } DESC, n.id, n.name
WITH kind, collect(n) AS nodes
RETURN kind, size(nodes) AS count, [n IN nodes[..$k] | {
  key: coalesce(n.id, n.ui, n.nlm_id, n.name), name: coalesce(n.title, n.name, n.id, n.ui), year: n.year,
  node: elementId(n)
}] AS nodes
ORDER BY kind

// name: links_among
UNWIND $nodes AS node
MATCH (p:Paper) WHERE elementId(p) = node
MATCH (p)-[link]->(n) WHERE elementId(n) IN $nodes
RETURN DISTINCT node AS start, elementId(n) AS end

// name: graph_overview
// Degrees only, so that it takes no longer on a large graph.
RETURN
  COLLECT { MATCH (y:Year) RETURN {year: y.year, papers: COUNT { (y)<-[:IN_YEAR]-() }} ORDER BY y.year } AS years,
  COLLECT {
    MATCH (d:Descriptor) WITH d, COUNT { (d)<-[:INDEXED_WITH]-() } AS papers WHERE papers > 0
    RETURN d {.ui, name: coalesce(d.name, d.ui), papers} ORDER BY papers DESC, d.name LIMIT $k
  } AS top_terms,
  COLLECT {
    MATCH (j:Journal) WITH j, COUNT { (j)<-[:PUBLISHED_IN]-() } AS papers
    RETURN j {.nlm_id, name: coalesce(j.abbreviation, j.name, j.nlm_id), papers} ORDER BY papers DESC, j.name LIMIT $k
  } AS top_journals
