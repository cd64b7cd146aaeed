MATCH (f:MedgraphFile) WHERE f.whole AND (f.columns IS NOT NULL OR NOT $tables_only)
SET f.whole = false
