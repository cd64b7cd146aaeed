"""The methods of `medgraph.Workspace`, a file a subject.

Stages are imported where they are used: a query must not wait for pyarrow, nor a load for torch.
"""
