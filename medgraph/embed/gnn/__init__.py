"""GCN and GAT on sampled neighbourhoods."""
