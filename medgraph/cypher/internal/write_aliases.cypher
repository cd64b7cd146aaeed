// `same_as` is absent where tables claim an id for different papers.
UNWIND $rows AS row
MERGE (a:MedgraphAlias {id: row.id})
SET a = row
WITH a WHERE a.claims = []
DELETE a
