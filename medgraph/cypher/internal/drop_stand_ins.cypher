// Returns those that have something of the user's.
UNWIND $keys AS key
MATCH (n:<<label>> {<<key>>: key})
WITH key, n, <<_unused>> AS unused
FOREACH (_ IN CASE WHEN unused THEN [1] END | DELETE n)
RETURN collect(CASE WHEN NOT unused THEN key END) AS kept
