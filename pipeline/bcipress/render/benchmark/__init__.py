"""What is said of several results together: the matrix of scores, pooled differences and mean ranks."""
