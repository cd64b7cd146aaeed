// The marker node, constraints, locks and counts.

// name: read_marker
// The node that claims the database.
OPTIONAL MATCH (m:Medgraph) RETURN properties(m) AS marker

// name: set_marker
// Set properties of the marker. `revision` changes whenever the graph does.
MERGE (m:Medgraph {name: 'medgraph'})
ON CREATE SET m.schema_version = $version, m.revision = randomUUID()
SET m += $properties

// name: claim_database
MERGE (m:Medgraph {name: 'medgraph'})
ON CREATE SET m.schema_version = $version, m.revision = randomUUID()
SET m.indexed = true, m.database_id = coalesce(m.database_id, randomUUID())

// name: create_schema
CREATE CONSTRAINT medgraph_marker IF NOT EXISTS FOR (n:Medgraph) REQUIRE n.name IS UNIQUE;
<<constraints>>
CREATE INDEX medgraph_deletion IF NOT EXISTS FOR (n:MedgraphDeletion) ON n.id;
CREATE INDEX medgraph_alias IF NOT EXISTS FOR (n:MedgraphAlias) ON n.id;
CREATE INDEX paper_pmid IF NOT EXISTS FOR (n:Paper) ON n.pmid;
CREATE INDEX descriptor_ui IF NOT EXISTS FOR (n:Descriptor) ON n.ui;
CREATE INDEX descriptor_name IF NOT EXISTS FOR (n:Descriptor) ON n.name;

// name: foreign_indexes
// Indexes on other labels, under names that medgraph creates and drops.
SHOW INDEXES YIELD name, labelsOrTypes
WHERE name IN [<<constraint_names>>, 'paper_pmid', 'descriptor_ui', 'descriptor_name',
  'paper_words', 'paper_text', 'paper_graph', 'mesh_text', 'mesh_graph'
] AND none(label IN labelsOrTypes WHERE label IN $labels)
RETURN collect(name) AS names

// name: foreign_labels
// Which of medgraph's labels are in use.
RETURN [found IN [<<labels_in_use>>] WHERE found IS NOT NULL] AS labels

// name: is_in_use
RETURN EXISTS { <<pattern>> } AS found

// name: write_lock
// The constraint makes a second one wait.
CREATE (:Medgraph {name: 'writer'})

// name: other_writers
SHOW TRANSACTIONS YIELD metaData WHERE metaData.medgraph = 'writer' RETURN count(*) > 0 AS found

// name: tagged_transactions
SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.medgraph = $tag RETURN collect(transactionId) AS ids

// name: terminate_transactions
TERMINATE TRANSACTIONS $ids

// name: is_empty
RETURN NOT EXISTS { MATCH (n) WHERE NOT n:Medgraph } AS empty

// name: count_papers
MATCH (p:Paper) RETURN count(p) AS papers

// name: graph_counts
RETURN COUNT { (:Paper) } AS papers, COUNT { (:Work) } - COUNT { (:Paper) } AS cited_only,
  COUNT { (:Author) } AS authors, COUNT { (:Journal) } AS journals,
  COUNT { (:Descriptor) } AS descriptors, COUNT { (:Supplement) } AS supplements,
  COUNT { ()-[:CITES]->() } AS citations, COUNT { ()-[:INDEXED_WITH]->() } AS headings

// name: graph_sizes
// From Neo4j's own counters, so it takes no longer on a large graph.
RETURN [COUNT { (:Paper) }, COUNT { (:Mesh) }, <<relation_counts>>] AS sizes

// name: count_unembedded
MATCH (p:Paper) WHERE p.stale OR p.embedding_run IS NULL RETURN count(p) AS papers

// name: has_other_papers
RETURN EXISTS { (p:Paper) WHERE coalesce(p.source_file, '') <> $file } AS found

// name: warm_up
// Run once on a throwaway server, so that Java's class cache holds the planner and the write path.
UNWIND [{id: '1', title: 'a'}, {id: '2', title: 'b'}] AS row
MERGE (p:Work {id: row.id}) SET p:Paper, p += row
MERGE (a:Author {name: row.title})
CREATE (p)-[:WRITTEN_BY {position: 1}]->(a)
WITH p
CALL (p) { OPTIONAL MATCH (p)-[:WRITTEN_BY]->(a)<--(q:Paper) WHERE q.id <> p.id RETURN count(DISTINCT q) AS shared }
RETURN p.id AS id, collect(shared) AS shared ORDER BY id DESC LIMIT 1
