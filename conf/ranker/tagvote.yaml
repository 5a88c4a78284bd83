_target_: tagscout.plugins.ranker.tagvote.TagVote
k: 200 # voters
