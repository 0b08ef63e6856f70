"""hornbeam.dask on three worker processes. This is a package so that they end with it."""
