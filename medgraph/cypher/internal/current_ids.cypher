UNWIND $ids AS id
MATCH (a:MedgraphAlias {id: id}) WHERE a.same_as IS NOT NULL
RETURN collect([id, a.same_as]) AS pairs
