// What these ids stand for.
UNWIND $ids AS id
OPTIONAL MATCH (alias:MedgraphAlias {id: id})
OPTIONAL MATCH (p:Work {id: coalesce(alias.same_as, id)}) WHERE p:Paper
WITH id, alias, p WHERE alias IS NOT NULL OR p IS NOT NULL
RETURN id, alias.same_as AS same_as, alias.claims AS claims, alias.was_document AS was_document,
  <<_identity>> AS paper
