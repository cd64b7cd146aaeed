UNWIND $uis AS ui
MATCH (:Mesh {ui: ui})<-[:INDEXED_WITH]-(p)
RETURN collect(DISTINCT p.id) AS ids
