// Terms that have one of these lower-case names. `$wanted` is a map, for look-up in constant time.
MATCH (m:<<label>>) WHERE NOT m.ui STARTS WITH 'name:'
UNWIND coalesce(m.terms, [m.name]) AS term
WITH m, term WHERE $wanted[rtrim(toLower(term), '.')]
RETURN DISTINCT rtrim(toLower(term), '.') AS name, m.ui AS key,
  toLower(term) = toLower(m.name) AND m.retired IS NULL AS preferred
