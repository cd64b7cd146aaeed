MATCH (p:Work) WHERE p.id STARTS WITH $prefix AND p:Paper AND p.source_file = $name
RETURN <<_identity>> AS paper
