"""The tables of a paper: marginal means, their differences, and tests of terms and models."""
