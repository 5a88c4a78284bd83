# @package _global_
# Both methods as published.
defaults:
  - override /features: classic
  - override /kernel: mixed
  - override /prior: uniform
  - override /ranker: twtv_descent
  - override /probability: paper
  - override /selector: tophits

search:
  order: position
suggest:
  method: vote
tag_kernel:
  k: null
