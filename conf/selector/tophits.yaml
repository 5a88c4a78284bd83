# Hubs and authorities: asks about likely photos that vouch for one common set of results.
_target_: tagscout.plugins.selector.tophits.TopHits
round_size: null # questions chosen together; null: the whole budget at once
shortlist: 200 # the likeliest photos, among which it chooses
steps: 20
