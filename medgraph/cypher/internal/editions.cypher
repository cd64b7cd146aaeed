// The MeSH records of each year, newest first, and how many of them an earlier year had too.
MATCH (m:<<label>>) WHERE m.terms IS NOT NULL AND m.retired IS NULL
RETURN coalesce(m.edition, 0) AS edition, count(*) AS records,
  count(CASE WHEN m.first_edition < m.edition THEN 1 END) AS renewed
ORDER BY edition DESC
