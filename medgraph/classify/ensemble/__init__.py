"""The default method: a stacked ensemble over words, MeSH terms, links and vectors."""
