"""Worker processes, and running jobs in them, on threads or on a Dask cluster."""
