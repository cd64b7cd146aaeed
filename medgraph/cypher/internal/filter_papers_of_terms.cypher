// As filter_all_papers, starting from the terms. It stops after $most papers.
UNWIND keys($terms) AS ui
MATCH (:Mesh {ui: ui})<-[:INDEXED_WITH|HAS_CONCEPT]-(p)
WITH DISTINCT p WHERE <<_filters>>
WITH p LIMIT $most
RETURN collect(p.id) AS ids
