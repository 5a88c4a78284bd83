_target_: tagscout.plugins.exporter.folders.Xmp
