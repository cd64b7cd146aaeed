// What is known of these ids: loaded papers with how many links they have, and deletions.
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE p:Paper
RETURN id, coalesce(p.provenance, []) AS provenance, {
  references: COUNT { (p)-[:CITES]->() }, authors: COUNT { (p)-[:WRITTEN_BY]->() },
  journal: COUNT { (p)-[:PUBLISHED_IN]->() }, year: COUNT { (p)-[:IN_YEAR]->() },
  headings: COUNT { (p)-[:INDEXED_WITH]->() }, concepts: COUNT { (p)-[:HAS_CONCEPT]->() }
} AS links
UNION ALL
UNWIND $ids AS id
MATCH (d:MedgraphDeletion {id: id})
RETURN id, d.provenance AS provenance, null AS links
