"""The explorer, a web page on which the user positions the initial means."""
