"""What knows nothing of learning: argument checks, safe writes, the cache, interrupts and extras."""
