_target_: shared_neighbours.SharedNeighbours
k: 10
