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
