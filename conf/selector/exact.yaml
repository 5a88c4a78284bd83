# Tries every set of questions; only for very small hunts or rounds.
_target_: tagscout.plugins.selector.exact.Exact
round_size: null # questions chosen together; null: the whole budget at once
most_subsets: 20000 # with more, it refuses
