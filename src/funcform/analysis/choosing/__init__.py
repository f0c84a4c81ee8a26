"""Rank predictors, search powers, merge levels, compare models and suggest one."""
