# Weighs looks, owner, time, place, albums, groups, people and words: for the collection, then for each hunt.
_target_: tagscout.plugins.probability.learned.Learned
candidates: 300 # the likeliest photos, weighed at each step
practice_hunts: 64 # for the collection's own people and tags; 0 keeps the generic weights
doubt: 0.7 # how far a hunt's answers may move a weight, as the deviation of its logarithm
