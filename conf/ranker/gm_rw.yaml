_target_: tagscout.plugins.ranker.gm_rw.GmRw
exemplars: 50
bandwidth: 1.0 # σ², as a share of the mean squared distance
visual: 0.8 # the exemplars' share in a link between two tags
damping: 0.1 # the chance of a step rather than a restart
