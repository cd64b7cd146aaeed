// Loaded files, aliases, and finding the node that an id or a name stands for.

// name: loaded_files
MATCH (f:MedgraphFile) RETURN collect(properties(f)) AS files

// name: record_files
// One node a path: a file that is edited and later changed back is read again.
UNWIND $files AS file
MERGE (f:MedgraphFile {path: file.path}) SET f = file

// name: forget_files
MATCH (f:MedgraphFile) WHERE f.whole AND (f.columns IS NOT NULL OR NOT $tables_only)
SET f.whole = false

// name: forget_paths
MATCH (f:MedgraphFile) WHERE f.path IN $paths
SET f.whole = false

// name: held_ids
// What these ids stand for.
UNWIND $ids AS id
OPTIONAL MATCH (alias:MedgraphAlias {id: id})
OPTIONAL MATCH (p:Work {id: coalesce(alias.same_as, id)}) WHERE p:Paper
WITH id, alias, p WHERE alias IS NOT NULL OR p IS NOT NULL
RETURN id, alias.same_as AS same_as, alias.claims AS claims, alias.was_document AS was_document,
  <<_identity>> AS paper

// name: keyless_papers
MATCH (p:Work) WHERE p.id STARTS WITH $prefix AND p:Paper AND p.source_file = $name
RETURN <<_identity>> AS paper

// name: _identity
p {.id, .title, .year, .doi, .source_file, .abstract, provenance: coalesce(p.provenance, [])}

// name: write_aliases
// `same_as` is absent where tables claim an id for different papers.
UNWIND $rows AS row
MERGE (a:MedgraphAlias {id: row.id})
SET a = row
WITH a WHERE a.claims = []
DELETE a

// name: shorten_aliases
// So that one step always leads to the paper.
MATCH (a:MedgraphAlias) WHERE a.same_as STARTS WITH 'doc:'
MATCH (b:MedgraphAlias {id: a.same_as}) WHERE b.same_as IS NOT NULL
SET a.same_as = b.same_as, a.claims = null

// name: forget_aliases
MATCH (a:MedgraphAlias) WHERE $ids[a.same_as]
DELETE a

// name: aliases_in_use
MATCH (a:MedgraphAlias) WHERE a.same_as IS NOT NULL
MATCH (w:Work {id: a.id})
RETURN a.id AS id, a.same_as AS same_as, w:Paper AS loaded

// name: current_ids
UNWIND $ids AS id
MATCH (a:MedgraphAlias {id: id}) WHERE a.same_as IS NOT NULL
RETURN collect([id, a.same_as]) AS pairs

// name: absent_papers
// Which of these ids are not loaded papers, by their own id or by an alias.
UNWIND $ids AS id
OPTIONAL MATCH (alias:MedgraphAlias {id: id})
OPTIONAL MATCH (p:Work {id: coalesce(alias.same_as, id)})
WITH id, p WHERE p IS NULL OR NOT p:Paper
RETURN collect(id) AS ids

// name: find_papers
UNWIND $ids AS asked
OPTIONAL MATCH (alias:MedgraphAlias {id: asked})
MATCH (n:Work {id: coalesce(alias.same_as, asked)}) WHERE n:Paper
RETURN asked, n.id AS id, <<_text>> AS text

// name: find_work
UNWIND $ids AS asked
OPTIONAL MATCH (alias:MedgraphAlias {id: asked})
MATCH (w:Work {id: coalesce(alias.same_as, asked)})
RETURN w.id AS id

// name: find_term
CALL () { MATCH (n:Mesh {ui: $ui}) RETURN n UNION MATCH (n:Descriptor {name: $name}) RETURN n }
RETURN n.ui AS ui, n.name AS name, <<_text>> AS text ORDER BY ui LIMIT 1

// name: find_journals
MATCH (j:Journal) WHERE toLower($name) IN [toLower(j.nlm_id), toLower(j.name), toLower(j.abbreviation)]
RETURN collect(j.nlm_id) AS keys

// name: terms_by_name
// Terms that have one of these lower-case names. `$wanted` is a map, for look-up in constant time.
MATCH (m:<<label>>) WHERE NOT m.ui STARTS WITH 'name:'
UNWIND coalesce(m.terms, [m.name]) AS term
WITH m, term WHERE $wanted[rtrim(toLower(term), '.')]
RETURN DISTINCT rtrim(toLower(term), '.') AS name, m.ui AS key,
  toLower(term) = toLower(m.name) AND m.retired IS NULL AS preferred

// name: journals_by_name
MATCH (j:Journal) WHERE NOT j.nlm_id STARTS WITH 'name:'
UNWIND [j.name, j.abbreviation] AS term
WITH j, term WHERE term IS NOT NULL AND $wanted[rtrim(toLower(term), '.')]
RETURN DISTINCT rtrim(toLower(term), '.') AS name, j.nlm_id AS key, true AS preferred

// name: named_keys
// Terms or journals that are known by name alone.
MATCH (n:<<label>>) WHERE n.<<key>> STARTS WITH 'name:'
RETURN collect(n.<<key>>) AS keys

// name: redirect_links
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

// name: drop_stand_ins
// Returns those that have something of the user's.
UNWIND $keys AS key
MATCH (n:<<label>> {<<key>>: key})
WITH key, n, <<_unused>> AS unused
FOREACH (_ IN CASE WHEN unused THEN [1] END | DELETE n)
RETURN collect(CASE WHEN NOT unused THEN key END) AS kept

// name: carry_over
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
