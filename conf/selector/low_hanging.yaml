# Asks about the likeliest photos.
_target_: tagscout.plugins.selector.low_hanging.LowHanging
round_size: null # questions chosen together; null: the whole budget at once
