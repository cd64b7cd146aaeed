MATCH (m:Mesh) RETURN max(m.edition) AS edition
