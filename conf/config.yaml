defaults:
  - reader@reader.folder: folder
  - reader@reader.table: table
  - features: siglip
  - kernel: cosine
  - tag_kernel: google
  - clusterer: bisecting
  - prior: evidence
  - ranker: twtv
  - probability: learned
  - selector: adaptive
  - crowd: perfect
  - aggregator: dawid_skene
  - runner: threads
  - _self_
  - preset: null
  - optional preset/specialised: ${preset}_${clusterer}  # parameters that only one option has

neighbours:
  k: 50  # kept for each photo; kernels, suggestions and hunts draw on them
  approximate_from: 25000  # photos; smaller collections are searched exactly
  recall: 0.93  # the share of the exact neighbours that approximate search aims to find

tag_texts:
  prompt: a photo of TAG  # what the text tower is given, for a tag or a search
  most: 5000  # only the commonest tags are embedded, since the text tower is slow

search:
  order: score  # or position: by the tag's place on each photo (eq. 13)

suggest:
  method: score  # or vote: the top h tags of the k nearest photos (section 4.5)
  k: 10
  h: 5

prune:
  keep: 3  # each stage keeps the outputs of this many earlier uses, so that going back to a config is free

evaluation:
  seed: 0
  photos: null  # use a random sample of this many
  hidden: 0.2  # share of typed tags hidden where there is no truth file
  encoding: null  # of --truth and --hunts, if not UTF-8, UTF-16 or Windows-1252

hunts:  # those that evaluate simulates
  budget: null  # null: as --hunts says, else 10
  results: null  # null: as --hunts says, else 50
  ratio: null  # results = ratio × budget
  runs: null  # null: all of --hunts, else 40
  repeats: null  # put each photo to this many workers; null: the selector decides
  points: 10  # on the plot of matches against budget
