"""From a formula's text to its design: parsing, functions, transforms and coding."""
