_target_: tagscout.plugins.clusterer.bisecting.Bisecting
g: 120  # groups
seed: 0
