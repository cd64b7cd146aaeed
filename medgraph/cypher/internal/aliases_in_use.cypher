MATCH (a:MedgraphAlias) WHERE a.same_as IS NOT NULL
MATCH (w:Work {id: a.id})
RETURN a.id AS id, a.same_as AS same_as, w:Paper AS loaded
