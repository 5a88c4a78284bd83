"""Which photos to ask about next."""
