"""Download, read and split graphs."""
