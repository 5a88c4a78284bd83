_target_: tagscout.plugins.clusterer.louvain.Louvain
resolution: 1.0  # higher: more and smaller groups
seed: 0
