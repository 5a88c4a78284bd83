_target_: tagscout.plugins.features.siglip.Siglip
folder: null  # a local copy of the model, instead of the download
device: auto  # or cpu, or cuda
