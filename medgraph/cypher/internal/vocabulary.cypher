// Named descriptors, and the supplementary records that papers use, in rows of bounded size.
CALL () {
  MATCH (m:Descriptor) RETURN m
  UNION ALL
  MATCH (m:Supplement) WHERE EXISTS { (m)<-[:HAS_CONCEPT]-() } RETURN m
}
WITH m WHERE m.name IS NOT NULL AND m.retired IS NULL
RETURN id(m) / 20000 AS page,
  collect([m.ui, m.name, coalesce(m.terms, []), coalesce(m.tree_numbers, []), [(m)-[:MAPPED_TO]->(d) | d.ui]]) AS terms
