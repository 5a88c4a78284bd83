"""Exporters: from ranked tags to the files that other tools read."""
