// Remove nodes that only existed for a link that is gone, unless they have something of the user's.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
  AND (n:Author OR n:Journal OR n:Year OR (n:Work AND NOT n:Paper) OR (n:Mesh AND n.terms IS NULL))
  AND <<_unused>>
DELETE n
