_target_: tagscout.plugins.ranker.twtv.TwTv
lambda_x: null # weight of the photo graph; null: chosen on held-out typed tags
lambda_t: null # weight of the tag graph; the same
by_cluster: false # drop the photo graph's edges between clusters (section 3.6)
least_uses: 1 # a tag on fewer photos gets no support from the graphs, but is kept
