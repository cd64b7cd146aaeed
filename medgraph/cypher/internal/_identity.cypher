p {.id, .title, .year, .doi, .source_file, abstract: left(p.abstract, 5000), provenance: coalesce(p.provenance, [])}
