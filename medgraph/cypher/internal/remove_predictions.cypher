// Those of one classifier.
MATCH (p:Paper) WHERE p[$labels] IS NOT NULL
WITH p LIMIT $limit
FOREACH (key IN [key IN keys(p) WHERE key = $labels OR key STARTS WITH $prefix] | REMOVE p[key])
RETURN count(p) AS papers
