"""The workspace: one DuckDB file, and immutable array files beside it. All the SQL is here."""
