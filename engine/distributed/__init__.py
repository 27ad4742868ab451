"""Reading, blocking and comparing on a Dask cluster whose workers see the project folder."""
