"""The workbench's state, and the code and report that it gives."""
