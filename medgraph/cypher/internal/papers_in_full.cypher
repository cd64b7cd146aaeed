UNWIND $ids AS id
MATCH (p:Work {id: id})
RETURN <<_listed>>, p.abstract AS abstract, p.doi AS doi,
  COLLECT { MATCH (p)-[link:WRITTEN_BY]->(a) RETURN a.name ORDER BY link.position } AS authors,
  COLLECT { MATCH (p)-[link:WRITTEN_BY]->() RETURN link.last_name ORDER BY link.position } AS last_names
