"""Figure sizing, and serial or parallel rendering of a scene to pixels and encoded images."""
