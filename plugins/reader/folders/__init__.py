"""From a tree of files to photos: which files there are, which belong together, and what they say."""
