"""Studies that compare variants, and measured figures beside published ones."""
