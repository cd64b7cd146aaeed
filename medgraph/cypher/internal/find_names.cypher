// Nodes with all of the words in one of their names, those with most papers first.
MATCH (n:<<label>>) WHERE n.<<key>> IS NOT NULL
  AND any(name IN <<names>> WHERE all(word IN $words WHERE toLower(name) CONTAINS word))
WITH n, COUNT { (n)<-[:<<types>>]-() } AS papers
WITH n, papers, coalesce(n.name, n.<<key>>) AS name
ORDER BY toLower(name) = $whole DESC, papers DESC, name LIMIT $k
RETURN n.<<key>> AS key, name, papers
