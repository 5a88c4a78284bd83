# Workers of mixed quality who answer from the truth file, and sometimes slip.
_target_: tagscout.plugins.crowd.noisy.Noisy
error: 0.1 # the mean share of wrong answers
spread: 0.8 # the best worker errs (1 - spread) times as often, the worst (1 + spread) times
workers: 5
