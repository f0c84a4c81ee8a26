"""Tables, their columns, factors and the bundled data sets."""

from funcform.data import datasets

__all__ = ["datasets"]
