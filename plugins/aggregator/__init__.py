"""Ways to merge several workers' answers into one belief."""
