"""Maps on their way out: plots, files for other programs, and the web page."""
