"""What each column of a table is like, and which to leave out."""
