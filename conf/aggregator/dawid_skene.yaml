# Learns how far to trust each worker from where they agree with the others.
_target_: tagscout.plugins.aggregator.dawid_skene.DawidSkene
accuracy: 0.85 # of a worker who has not been checked yet
worker_weight: 4 # how many answers of each class that guess is worth
share_weight: 20 # how many photos the guess "half of them match" is worth
steps: 100
tolerance: 1.0e-4 # mean change of belief at which to stop
