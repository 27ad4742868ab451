"""The default model: nonmatches anchored to the whole product of the files, households, and rivals."""
