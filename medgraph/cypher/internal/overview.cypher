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
