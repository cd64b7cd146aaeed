// Those that have no other copy. `$names` is a map, for look-up in constant time.
MATCH (p:Paper) WHERE $names[p.source_file] AND p.version = 1 AND size(p.provenance) = 1
  AND ($reach IS NULL OR p.pmid < $reach)
WITH p LIMIT $limit
RETURN collect(p.id) AS ids
