"""The one search for a column's shape, and the search of the ladder of powers."""
