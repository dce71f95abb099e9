"""The expanded training graph and its motifs."""
