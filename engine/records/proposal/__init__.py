"""The steps by which `suggest` turns the columns of the files into fields."""
