_target_: most_doubtful.MostDoubtful
aim: 0.5
round_size: 1
