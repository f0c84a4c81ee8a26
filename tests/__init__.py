"""A package, so that no installed one called `tests` can stand in for it."""
