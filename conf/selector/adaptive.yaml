# Asks what is expected to add most to the results; with fallible workers, that may be a photo already answered.
_target_: tagscout.plugins.selector.adaptive.Adaptive
round_size: 1 # questions chosen together; null: the whole budget at once
shortlist: 64 # questions weighed
