"""Scenes drawn with plotnine, and as SVG."""
