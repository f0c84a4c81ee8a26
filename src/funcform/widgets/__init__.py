"""Live views: controls around charts of what the analysis layer computes."""
