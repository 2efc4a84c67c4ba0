"""The structured effects of a latent Gaussian model."""
