_target_: tagscout.plugins.ranker.ciar.Ciar
k: 200 # photos in the density
bandwidth: 1.0 # σ², as a share of the mean squared distance
damping: 0.5 # the chance of a step rather than a restart
