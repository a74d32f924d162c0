"""Growing a tree: the queue of nodes, the partition of their rows, and the memory and threads for it."""
