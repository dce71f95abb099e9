"""Decoders: each turns (entity, relation) into a vector that scores all answers in one product."""
