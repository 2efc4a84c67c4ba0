"""Several responses in one model, whose parts may share effects."""
