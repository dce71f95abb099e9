"""The motifs that a setting may name."""

MOTIFS = ("edge", "wedge", "triangle", "cycle", "diamond", "clique")
