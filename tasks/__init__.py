"""One thin, cached Prefect task a stage: load, call a plugin, save."""
