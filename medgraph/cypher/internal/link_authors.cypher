// Returns the authors whose ORCID may have changed.
UNWIND $targets AS target
MERGE (a:Author {name: target[0]})
WITH a, target
UNWIND target[1] AS link
MATCH (p) WHERE id(p) = $papers[link[0]]
CREATE (p)-[:WRITTEN_BY {position: link[1], orcid: link[2], last_name: link[3]}]->(a)
RETURN collect(DISTINCT CASE WHEN link[2] <> coalesce(a.orcid, '') THEN id(a) END) AS nodes
