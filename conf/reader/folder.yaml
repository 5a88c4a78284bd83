_target_: tagscout.plugins.reader.folder.FolderReader
