MATCH (p:Paper) WHERE NOT $indexed OR EXISTS { (p)-[:INDEXED_WITH]->() }
RETURN id(p) / 100000 AS page, collect(p.id) AS ids
