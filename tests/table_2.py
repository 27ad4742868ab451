"""Settings of `simulate` that stand in for the three pairs of files in Winkler's paper."""

# The sizes of the first file, the second and their overlap in Winkler's Table 2. With this many households
# a block, about as many pairs as his agree on block and first letter of surname.
TABLE_2 = {
    "A": {"records": 15048, "records_b": 12072, "matches": 10096, "households_per_block": 48},
    "B": {"records": 5022, "records_b": 5212, "matches": 3623, "households_per_block": 41},
    "C": {"records": 4539, "records_b": 4851, "matches": 3490, "households_per_block": 46},
}
