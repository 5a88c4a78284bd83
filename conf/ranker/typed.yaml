_target_: tagscout.plugins.ranker.typed.Typed
