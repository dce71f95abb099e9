"""What a kind of model is, the registry of them, and their stored runs."""
