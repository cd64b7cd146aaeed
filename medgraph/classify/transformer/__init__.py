"""The literature-graph transformer of Ida, Miwa and Sasaki (2023)."""
