"""One trainer for any torch module, and the batches and losses of the neural models."""
