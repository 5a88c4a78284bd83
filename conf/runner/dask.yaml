_target_: tagscout.plugins.runner.dask.Dask
address: null  # a scheduler's, such as tcp://10.0.0.5:8786; null starts a cluster on this machine
workers: null  # processes to start (null: one a core), or with an address, workers to wait for (null: 1)
timeout: 60  # seconds to wait for the scheduler, and for its workers
