# Every worker's vote counts the same.
_target_: tagscout.plugins.aggregator.majority.Majority
