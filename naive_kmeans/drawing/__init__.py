"""Layout, layers and themes that draw a Scene with matplotlib, independently of k-means."""
