// Nodes with all of the words in one of their names, those with most papers first.
MATCH (n:<<label>>)
WHERE any(name IN [n.name, n.abbreviation] + coalesce(n.terms, []) WHERE all(word IN $words WHERE toLower(name) CONTAINS word))
WITH n, COUNT { (n)<-[:<<types>>]-() } AS papers
RETURN n.<<key>> AS key, coalesce(n.name, n.<<key>>) AS name, papers
ORDER BY toLower(name) = $whole DESC, papers DESC, name LIMIT $k
