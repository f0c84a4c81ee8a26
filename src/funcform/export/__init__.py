"""Work to take away: generated code and the HTML report."""
