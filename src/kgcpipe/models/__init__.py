"""Entity features, encoders and decoders."""
