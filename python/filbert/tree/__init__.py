"""Logistic regression on many outcomes that a tree relates (MOReTreeS)."""
