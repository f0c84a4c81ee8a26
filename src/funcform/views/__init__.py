"""What each plot and explorer shows, as numbers, shapes and sentences."""
