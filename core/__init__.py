"""Records, plugin protocols and maths. Nothing here reads or writes."""
