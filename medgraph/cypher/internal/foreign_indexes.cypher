// Indexes on other labels, under names that medgraph creates and drops.
SHOW INDEXES YIELD name, labelsOrTypes
WHERE name IN [
  'work_id', 'author_name', 'journal_nlm_id', 'year_year', 'mesh_ui', 'paper_pmid', 'descriptor_ui', 'descriptor_name',
  'paper_words', 'paper_text', 'paper_graph', 'mesh_text', 'mesh_graph'
] AND none(label IN labelsOrTypes WHERE label IN ['Work', 'Paper', 'Author', 'Journal', 'Year', 'Mesh', 'Descriptor'])
RETURN collect(name) AS names
