_target_: tagscout.plugins.clusterer.bisecting.Bisecting
g: null  # groups; null: 120, or √n if that is fewer
seed: 0
