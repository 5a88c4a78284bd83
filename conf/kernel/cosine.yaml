_target_: tagscout.plugins.kernel.cosine.Cosine
k: 10  # nearest photos that each is joined to
weighted: true  # false: every edge is 1
mutual: false  # true: only photos that are among each other's k nearest
