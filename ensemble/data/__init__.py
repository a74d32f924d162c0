"""Schemas, tables, readers and samples."""
