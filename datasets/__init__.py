"""The data files, which install as the package `naive_kmeans_data`."""
