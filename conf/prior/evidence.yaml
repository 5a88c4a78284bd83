_target_: tagscout.plugins.prior.evidence.Evidence
ridge: 10.0  # added to the features' covariance, as a multiple of their mean variance
shrinkage: 30.0  # how strongly each tag's weights are drawn to those of tags like it
context: 0.5  # the weight of a photo's k nearest, beside its own 1
k: 20
untyped: 0.7  # the log-odds that a pair loses because nobody typed it
