"""The functions that turn each sort of view into a `Scene`."""
