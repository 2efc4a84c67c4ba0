"""Many fits as one job."""
