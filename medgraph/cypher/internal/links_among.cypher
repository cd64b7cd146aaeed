UNWIND $nodes AS node
MATCH (p:Paper) WHERE elementId(p) = node
MATCH (p)-[link]->(n) WHERE elementId(n) IN $nodes
RETURN DISTINCT node AS start, elementId(n) AS end
