"""The steps of `read_table`: a file is cut into cells, and each column of cells is given a type."""
