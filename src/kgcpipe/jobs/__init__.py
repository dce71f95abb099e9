"""What the workflow needs around its steps: job processes, records, locks and messages."""
