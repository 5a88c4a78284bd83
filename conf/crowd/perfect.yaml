# One worker who answers as the truth file says.
_target_: tagscout.plugins.crowd.noisy.Noisy
error: 0.0
spread: 0.0
workers: 1
