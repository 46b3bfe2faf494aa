"""The player, a web page that plays rendered animation frames."""
