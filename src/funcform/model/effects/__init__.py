"""Read a model in the data's own units: each term as sentences, and numbers with intervals."""
