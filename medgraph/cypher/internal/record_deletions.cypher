// A paper that a table has taken back has no provenance, and nothing to remember.
UNWIND $rows AS row
WITH row WHERE row.provenance <> []
MERGE (d:MedgraphDeletion {id: row.id}) SET d.provenance = row.provenance
