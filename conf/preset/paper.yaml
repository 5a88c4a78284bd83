# @package _global_
# Both methods as published.
defaults:
  - override /features: classic
  - override /kernel: mixed
  - override /prior: uniform
  - override /ranker: twtv_descent
  - override /probability: paper
  - override /selector: tophits

kernel:
  k: 10
  weighted: false
tag_kernel:
  k: null
search:
  order: position
suggest:
  method: vote
selector:
  round_size: null
