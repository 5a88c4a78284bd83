"""Tag kernels: how alike two tags are, from the photos that they share."""
