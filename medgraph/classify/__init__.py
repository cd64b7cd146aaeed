"""Documents and arrays in, predictions out. Knows nothing of Neo4j."""
