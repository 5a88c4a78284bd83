_target_: tagscout.plugins.exporter.folders.Files
link: true
