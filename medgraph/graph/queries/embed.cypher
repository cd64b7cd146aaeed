// Triples and texts out; vectors in, and their indexes.

// name: _text
CASE WHEN n:Paper THEN trim(coalesce(n.title, '') + ' ' + coalesce(n.abstract, ''))
  ELSE coalesce(n.name, n.ui) + coalesce('. ' + n.scope_note, '') END

// name: export_ids
// Neo4j's numbers of the nodes with a label, in rows of bounded size.
MATCH (n:<<label>>)
RETURN id(n) / 100000 AS page, collect(id(n)) AS nodes

// name: export_keys
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
RETURN collect(coalesce(toString(n.<<key>>), '')) AS keys

// name: export_links
// Both ends in one integer: half as many values to send.
UNWIND $nodes AS node
MATCH (head) WHERE id(head) = node
MATCH (head)-[link:<<types>>]->(tail)
WHERE NOT $major_only OR coalesce(link.major, true)
RETURN type(link) AS type, collect(node * 4294967296 + id(tail)) AS pairs

// name: export_texts
// A paper's title and abstract, or a term's name and scope note.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
RETURN collect(<<_text>>) AS texts

// name: export_unwritten
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node AND (n.stale OR coalesce(n.embedding_run, '') <> $run)
RETURN collect(node) AS nodes

// name: write_graph_vectors
UNWIND range(0, size($keys) - 1) AS row
MATCH (n:<<label>> {<<key>>: $keys[row]})
CALL db.create.setNodeVectorProperty(n, 'graph_embedding', $graph[row])
SET n.embedding_run = $run

// name: write_text_and_graph_vectors
// A paper that was deleted since the export is a bare work again, and gets none.
UNWIND range(0, size($keys) - 1) AS row
MATCH (n:<<label>> {<<key>>: $keys[row]}) WHERE n:Paper OR n:Mesh
CALL db.create.setNodeVectorProperty(n, 'graph_embedding', $graph[row])
CALL db.create.setNodeVectorProperty(n, 'text_embedding', $text[row])
SET n.embedding_run = $run, n.stale = null

// name: other_vectors
MATCH (n:<<label>>) WHERE n.embedding_run <> $run
RETURN collect(id(n)) AS nodes

// name: remove_vectors
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
REMOVE n.embedding_run, n.text_embedding, n.graph_embedding, n.stale

// name: create_vector_index
// The default quantization loses a tenth of the ten nearest neighbours. Servers up to 2026.05 know no `quantization.type`.
CYPHER 25
CREATE VECTOR INDEX <<name>> IF NOT EXISTS FOR (n:<<label>>) ON n.<<property>>
OPTIONS {indexConfig: {
  `vector.dimensions`: <<dimension>>, `vector.similarity_function`: 'cosine', `vector.quantization.enabled`: false
}}

// name: drop_vector_index
DROP INDEX <<name>> IF EXISTS

// name: read_vectors
UNWIND $keys AS key
MATCH (n:<<label>> {<<key>>: key}) WHERE n.embedding_run = $run
RETURN key, n.<<property>> AS vector

// name: nearest_keys
CYPHER 25
MATCH (n) SEARCH n IN (VECTOR INDEX <<index>> FOR $vector LIMIT $k) SCORE AS score
WHERE n.embedding_run = $run
RETURN n.<<key>> AS key ORDER BY score DESC, key

// name: read_cosines
// Neo4j maps a cosine to the range 0 to 1; this maps it back.
UNWIND $keys AS key
MATCH (n:<<label>> {<<key>>: key}) WHERE n.embedding_run = $run
RETURN collect([key, 2 * vector.similarity.cosine(n.<<property>>, $vector) - 1]) AS cosines
