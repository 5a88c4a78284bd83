_target_: tagscout.plugins.ranker.twtv_descent.TwTvDescent
lambda_x: 0.5 # weight of the photo graph
lambda_t: 1.0 # weight of the tag graph
order: 5 # p, the terms of Taylor's series
sweeps: 100 # over a cluster's photos, at most
seed: 0
