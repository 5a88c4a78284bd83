_target_: tagscout.plugins.prior.evidence.Evidence
