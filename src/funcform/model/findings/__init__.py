"""What is wrong with a fit: one module for each kind of finding, listed in `kinds`."""
