# Asks about any candidates.
_target_: tagscout.plugins.selector.random.Random
round_size: null # questions chosen together; null: the whole budget at once
