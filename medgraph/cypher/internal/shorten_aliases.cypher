// So that one step always leads to the paper.
MATCH (a:MedgraphAlias) WHERE a.same_as STARTS WITH 'doc:'
MATCH (b:MedgraphAlias {id: a.same_as}) WHERE b.same_as IS NOT NULL
SET a.same_as = b.same_as, a.claims = null
