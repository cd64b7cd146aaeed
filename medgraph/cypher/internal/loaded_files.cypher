MATCH (f:MedgraphFile) RETURN collect(properties(f)) AS files
