"""The player and explorer pages, built from separate HTML, CSS and JavaScript files."""
