// Scores of labels that the classifier no longer has are removed.
UNWIND $rows AS row
MATCH (p:Work {id: row.id}) WHERE p:Paper
FOREACH (key IN [key IN keys(p) WHERE key STARTS WITH $prefix AND row.values[key] IS NULL] | REMOVE p[key])
SET p += row.values
RETURN count(p) AS papers
