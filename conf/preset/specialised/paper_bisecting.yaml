# @package _global_
clusterer:
  g: 120
