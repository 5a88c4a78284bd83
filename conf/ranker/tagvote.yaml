_target_: tagscout.plugins.ranker.tagvote.TagVote
k: 100 # voters
own: 0.05 # the lead of a tag that the photo itself carries
