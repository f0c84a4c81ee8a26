"""Verdicts on a model's form, and what adjusting for other predictors changes."""
