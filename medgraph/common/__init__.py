"""Helpers and array types that every stage may use."""
