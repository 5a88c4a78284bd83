_target_: tagscout.plugins.tag_kernel.jaccard.Jaccard
k: 50 # links kept for each tag; null keeps all
