"""Row-sparse training of knowledge-graph embeddings."""
