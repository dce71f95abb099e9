"""What the workflow needs around its stages: job processes, resources, locks and messages."""
