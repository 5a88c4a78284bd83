# The entity-search paper's f: the geometric mean of a photo's best overlaps with the matches.
_target_: tagscout.plugins.probability.paper.Paper
top: 3 # M
floor: 0.1 # stands in for a missing overlap
candidates: 500 # around the matches; half as many again come from around the likeliest
