p {.id, .title, .year, .doi, .source_file, .abstract, provenance: coalesce(p.provenance, [])}
