// The default quantization loses a tenth of the ten nearest neighbours. Servers up to 2026.05 know no `quantization.type`.
CYPHER 25
CREATE VECTOR INDEX <<name>> IF NOT EXISTS FOR (n:<<label>>) ON n.<<property>>
OPTIONS {indexConfig: {
  `vector.dimensions`: <<dimension>>, `vector.similarity_function`: 'cosine', `vector.quantization.enabled`: false
}}
