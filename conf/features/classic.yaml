_target_: tagscout.plugins.features.classic.Classic
