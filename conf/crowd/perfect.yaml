# One worker who answers as the truth file says.
_target_: tagscout.plugins.crowd.perfect.Perfect
