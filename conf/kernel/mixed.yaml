_target_: tagscout.plugins.kernel.mixed.Mixed
k: 10  # nearest photos that each is joined to
weighted: true  # false: every edge is 1
mutual: false  # true: only photos that are among each other's k nearest
sigma: null  # null: σ² is the mean squared distance
keypoints: 200  # the strongest of each photo
local: 0.5  # SIFT's share
