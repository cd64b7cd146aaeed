MERGE (m:Medgraph {name: 'medgraph'})
ON CREATE SET m.revision = randomUUID()
SET m.schema_version = $version, m.indexed = true, m.database_id = coalesce(m.database_id, randomUUID())
