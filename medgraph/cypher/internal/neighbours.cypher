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
