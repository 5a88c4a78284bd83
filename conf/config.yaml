defaults:
  - reader@reader.folder: folder
  - reader@reader.table: table
  - features: siglip
  - kernel: cosine
  - tag_kernel: google
  - clusterer: bisecting
  - prior: evidence
  - ranker: twtv
  - probability: paper
  - selector: low_hanging
  - crowd: perfect
  - aggregator: dawid_skene
  - runner: threads
  - _self_
  - preset: null

neighbours:
  k: 50  # kept for each photo; kernels, suggestions and hunts draw on them

evaluation:
  seed: 0
  photos: null  # use a random sample of this many
  hidden: 0.2  # share of typed tags hidden where there is no truth file
