_target_: tagscout.plugins.features.dinov2.Dinov2
folder: null  # a local copy of the model, instead of the download
device: auto  # or cpu, or cuda
