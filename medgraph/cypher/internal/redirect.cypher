// Move up to $limit links from stand-ins to the nodes that they stand for.
UNWIND $pairs AS pair
MATCH (old:<<label>> {<<key>>: pair[0]})<-[link:<<type>>]-(p:Paper)
WITH pair, link, p LIMIT $limit
MERGE (new:<<label>> {<<key>>: pair[1]}) ON CREATE SET new.pmid = toIntegerOrNull(pair[1])
WITH p, new, link, properties(link) AS was
DELETE link
SET p.stale = CASE WHEN p.embedding_run IS NOT NULL THEN true END
FOREACH (_ IN CASE WHEN p <> new THEN [1] END |
  MERGE (p)-[moved:<<type>>]->(new)
  SET moved += was {.*,
    major: CASE WHEN was.major IS NOT NULL THEN was.major OR coalesce(moved.major, false) END,
    qualifiers: coalesce(moved.qualifiers, [])
      + [qualifier IN was.qualifiers WHERE NOT qualifier IN coalesce(moved.qualifiers, [])]})
RETURN count(*) AS moved
