"""Running jobs on threads, in worker processes and on Dask."""
