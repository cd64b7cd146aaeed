// Writing, revising and removing papers.

// name: held_papers
// What is known of these ids: loaded papers with how many links they have, and deletions.
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE p:Paper
RETURN id, coalesce(p.provenance, []) AS provenance, {<<link_counts>>} AS links
UNION ALL
UNWIND $ids AS id
MATCH (d:MedgraphDeletion {id: id})
RETURN id, d.provenance AS provenance, null AS links

// name: paper_rows
// Papers in the form in which the readers give them.
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE p:Paper
RETURN p.id AS id, p.pmid AS pmid, p.provenance AS provenance, <<paper_fields>>

// name: write_papers
// Set the properties of papers.
UNWIND $rows AS row
MERGE (p:Work {id: row.id})
SET p:Paper, p += row
RETURN collect(id(p)) AS nodes

// name: link_papers
// Each tail comes once, with the papers that point at it. A paper's old links are gone by now.
UNWIND $tails AS tail
<<tail>>
WITH n, tail
UNWIND tail[1] AS link
MATCH (p) WHERE id(p) = $papers[<<paper>>]
CREATE (p)-[:<<type>> <<properties>>]->(n)
<<returned>>

// name: _match_tail
MATCH (n:<<label>> {<<key>>: tail[0]})

// name: _merge_tail
MERGE (n:<<label>> {<<key>>: tail[0]})

// name: _merge_work
<<_merge_tail>> ON CREATE SET n.pmid = toIntegerOrNull(tail[0])

// name: _merge_tail_with_properties
<<_merge_tail>>
// Of several spellings the last in sort order stands, so that the order of loading does not matter.
FOREACH (key IN [key IN keys(tail[2]) WHERE tail[2][key] > coalesce(n[key], '')] | SET n[key] = tail[2][key])

// name: _changed_orcids
RETURN collect(DISTINCT CASE WHEN <<orcid>> <> coalesce(n.orcid, '') THEN id(n) END) AS nodes

// name: author_orcids
// An author has an ORCID where all the papers that give one agree.
UNWIND $nodes AS node
MATCH (a:Author) WHERE id(a) = node
WITH a, COLLECT { MATCH (a)<-[link:WRITTEN_BY]-() WHERE link.orcid IS NOT NULL RETURN DISTINCT link.orcid LIMIT 2 } AS orcids
WITH a, CASE size(orcids) WHEN 1 THEN orcids[0] END AS orcid
WHERE coalesce(a.orcid, '') <> coalesce(orcid, '')
SET a.orcid = orcid

// name: batch_barrier
// Every batch locks the marker, so this waits until the batch before has committed.
MATCH (m:Medgraph) SET m.revision = randomUUID()

// name: unlink_papers
// Drop the given kinds of link of papers that are revised or deleted, and say what they pointed at.
UNWIND $rows AS row
MATCH (:Work {id: row.id})-[link]->(other) WHERE type(link) IN row.types
DELETE link
RETURN collect(DISTINCT id(other)) AS released

// name: mark_revised
// Vectors and predictions are of what the paper was.
UNWIND $ids AS id
MATCH (p:Work {id: id})
FOREACH (key IN <<_predictions>> | REMOVE p[key])
SET p.stale = true

// name: demote_papers
// Turn papers back into bare works. The user's own properties stay.
UNWIND $ids AS id
MATCH (p:Work {id: id}) WHERE p:Paper
FOREACH (key IN $content + <<_predictions>> | REMOVE p[key])
REMOVE p:Paper
RETURN collect(id(p)) AS released

// name: record_deletions
// A paper that a table has taken back has no provenance, and nothing to remember.
UNWIND $rows AS row
WITH row WHERE row.provenance <> []
MERGE (d:MedgraphDeletion {id: row.id}) SET d.provenance = row.provenance

// name: forget_deletions
// For papers that NLM has reinstated. The paper keeps the deletion in its provenance.
UNWIND $ids AS id
MATCH (d:MedgraphDeletion {id: id}) DELETE d

// name: prune_nodes
// Remove nodes that only existed for a link that is gone, unless they have something of the user's.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
  AND (n:<<linked_only>> OR (n:Work AND NOT n:Paper) OR (n:Mesh AND n.terms IS NULL))
  AND <<_unused>>
DELETE n

// name: _unused
(NOT EXISTS { (n)--() } AND any(ours IN [label IN keys($ours) WHERE label IN labels(n) | $ours[label]] WHERE
  all(key IN keys(n) WHERE key IN ours.properties) AND all(label IN labels(n) WHERE label IN ours.labels)))

// name: count_cited
UNWIND $ids AS id
MATCH (w:Work {id: id}) WHERE EXISTS { (w)<-[:CITES]-(p) WHERE $removed[p.id] IS NULL }
RETURN count(w) AS works

// name: papers_of_files
// Those that have no other copy. `$names` is a map, for look-up in constant time.
MATCH (p:Paper) WHERE $names[p.source_file] AND p.version = 1 AND size(p.provenance) = 1
  AND ($reach IS NULL OR p.pmid < $reach)
WITH p LIMIT $limit
RETURN collect(p.id) AS ids
