MATCH (n:<<label>> {<<key>>: $key})
RETURN n {.name, .abbreviation, .orcid, .nlm_id} AS found
