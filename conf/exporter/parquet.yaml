_target_: tagscout.plugins.exporter.tables.Parquet
