# Needs no labels: answers are drawn from f, which the hunt knows only to within epsilon.
_target_: tagscout.plugins.crowd.synthetic.Synthetic
epsilon: 0.0
