_target_: tagscout.plugins.ranker.tagvote.TagVote
k: 100 # voters
