_target_: tagscout.plugins.tag_kernel.google.Google
k: 50 # links kept for each tag; null keeps all
