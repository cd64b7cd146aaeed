UNWIND $ids AS id
MATCH (p:Work {id: id})
RETURN <<_listed>>
