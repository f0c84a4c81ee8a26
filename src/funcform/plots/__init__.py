"""Still pictures of what the analysis layer computes."""
