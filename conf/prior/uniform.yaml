_target_: tagscout.plugins.prior.uniform.Uniform
