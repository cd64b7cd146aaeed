// They keep their name, for the papers that are indexed with them.
MATCH (m:<<label>>) WHERE m.terms IS NOT NULL AND m.retired IS NULL AND coalesce(m.edition, 0) < $edition
SET m.retired = true, m.tree_numbers = [], m.terms = [m.name]
WITH m
CALL (m) { MATCH (m)-[link:MAPPED_TO]->() DELETE link }
RETURN count(m) AS retired
