"""What each plot and explorer shows, as numbers."""
