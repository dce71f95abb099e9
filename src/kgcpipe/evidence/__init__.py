"""Path statistics, and the reasons for a link."""
