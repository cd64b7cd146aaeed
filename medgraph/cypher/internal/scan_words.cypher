// For as long as a load has dropped the full-text index.
MATCH (p:Paper) WHERE <<_filters>>
WITH p, toLower(coalesce(p.title, '') + ' ' + coalesce(p.abstract, '')) AS text
WITH p, size([word IN $words WHERE text CONTAINS word]) AS found WHERE found > 0
RETURN p.id AS id ORDER BY found DESC, id LIMIT $k
