"""Loess and gam, and the curves that plots draw with them."""
