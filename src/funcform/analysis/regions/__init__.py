"""Confidence regions, and the resampling and simulation that test them."""
