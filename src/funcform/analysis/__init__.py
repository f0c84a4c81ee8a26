"""Smoothers, regions, checks and searches: numbers only, nothing drawn."""
