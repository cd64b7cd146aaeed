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
