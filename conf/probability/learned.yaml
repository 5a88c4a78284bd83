# Weighs looks, owner, time, place, albums, groups, people and words: for the collection, then for each hunt.
_target_: tagscout.plugins.probability.learned.Learned
candidates: 300
practice_hunts: 64
mean: -1.6
doubt: 0.7
