_target_: tagscout.plugins.runner.threads.Threads
workers: null  # one a core
