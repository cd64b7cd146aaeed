// Remove a stand-in. The user's own properties, labels and links go to the node that it stands for.
MATCH (old:<<label>> {<<key>>: $old})
WITH old, [key IN keys(old) WHERE NOT key IN $ours.properties] AS keys,
  [label IN labels(old) WHERE NOT label IN $ours.labels] AS labels
MERGE (new:<<label>> {<<key>>: $new}) ON CREATE SET new.pmid = toIntegerOrNull($new)
SET new:$(labels)
// Where both have a value, both are kept.
FOREACH (key IN keys | SET new[CASE WHEN new[key] <> old[key] THEN key + ' (' + $old + ')' ELSE key END] = old[key])
WITH old, new
CALL (old, new) {
  MATCH (old)-[link]-()
  WITH DISTINCT link, CASE startNode(link) WHEN old THEN new ELSE startNode(link) END AS start,
    CASE endNode(link) WHEN old THEN new ELSE endNode(link) END AS end
  CREATE (start)-[moved:$(type(link))]->(end) SET moved = properties(link)
}
DETACH DELETE old
