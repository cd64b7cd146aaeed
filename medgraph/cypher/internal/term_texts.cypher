UNWIND $uis AS ui
MATCH (n:Mesh {ui: ui})
RETURN ui, <<_text>> AS text
