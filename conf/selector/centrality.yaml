# Asks about likely photos that would lead to many more.
_target_: tagscout.plugins.selector.centrality.Centrality
round_size: null # questions chosen together; null: the whole budget at once
shortlist: 200 # the likeliest photos, among which it chooses
