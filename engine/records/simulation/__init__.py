"""The people that `simulate` invents, and the slips made in recording them."""
