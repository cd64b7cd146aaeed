// Papers in the form in which the readers give them. The importer stores an empty list as bytes.
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE p:Paper
RETURN p.id AS id, p.pmid AS pmid, p.title AS title, p.abstract AS abstract, p.year AS year, p.doi AS doi,
  p.publication_types AS publication_types, p.keywords AS keywords, p.retracted AS retracted,
  p.indexing_method AS indexing_method, p.provenance AS provenance,
  head([(p)-[:PUBLISHED_IN]->(j) | j {.nlm_id, .name, .abbreviation}]) AS journal,
  COLLECT {
    MATCH (p)-[link:WRITTEN_BY]->(a)
    RETURN {name: a.name, orcid: link.orcid, last_name: link.last_name} ORDER BY link.position
  } AS authors,
  COLLECT { MATCH (p)-[link:INDEXED_WITH]->(m) RETURN m {.ui, .name, major: link.major, qualifiers: [it IN link.qualifiers | it]} ORDER BY m.name } AS headings,
  COLLECT { MATCH (p)-[:HAS_CONCEPT]->(m) RETURN m {.ui, .name} ORDER BY m.name } AS concepts,
  [(p)-[:CITES]->(w) | w.id] AS references
