"""Links as lines to read on a terminal."""

import pandas as pd

from kgcpipe.prediction.export import split_evidence


def readable(links: pd.DataFrame) -> str:
    """A line a link, with its reasons beneath."""
    lines = []
    for link in links.to_dict("records"):
        facts = [f"score {link['score']:.4g}"]
        if pd.notna(link["probability"]):
            facts.insert(0, f"probability {link['probability']:.2f}")
        elif link.get("note"):
            facts.insert(0, link["note"])
        if pd.notna(link.get("seeds_agree")):
            facts.append(f"seeds that agree: {link['seeds_agree']}")
        if link.get("known"):
            facts.append(f"in {link['known']}")
        if link.get("cause"):
            facts.append(f"no discovery: {link['cause']}")
        triple = f"{link['head_label']} -[{link['relation']}]-> {link['tail_label']}"
        lines.append(f"{triple}   ({', '.join(facts)})")
        lines += [f"    {reason}" for reason in split_evidence(link["evidence"])]
    # Names come from a file, and must not steer the terminal.
    safe = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
    return "\n".join(safe)
