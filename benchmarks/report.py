"""Results as a Markdown table."""

from collections.abc import Iterable

from benchmarks.harness import Timing
from benchmarks.measure import Result
from benchmarks.rows import LITERAL, PYKEEN, ROWS

COLUMNS = ("Work", "Dataset", "Precision", "kgcpipe", "Floor", "Peak", "Literal", "PyKEEN")


def markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def markdown_header(names: tuple[str, ...]) -> str:
    return f"{markdown_row(names)}\n{markdown_row(['---'] * len(names))}"


def duration(seconds: float) -> str:
    value, unit = (seconds * 1000, "ms") if seconds < 1 else (seconds, "s")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def table(results: list[Result]) -> str:
    lines = [markdown_header(COLUMNS)]
    lines += [markdown_row(_cells(result, p)) for result in results for p in result.ours]
    lines += [
        "",
        "Times are medians. A peer's cell has its time, how many times faster kgcpipe is, and its"
        " peak memory. The floor is the necessary arithmetic at the measured matrix product rate.",
        "",
    ]
    for result in results:
        several = len(result.ours) > 1
        ours = {f"kgcpipe in {p}" if several else "kgcpipe": t for p, t in result.ours.items()}
        notes = [f"{side} {t.note}" for side, t in (ours | result.peers).items() if t.note]
        if notes:
            lines.append(f"- {ROWS[result.row].title}, {result.dataset}: {'; '.join(notes)}.")
    for machine in {result.machine.description: result.machine for result in results}.values():
        rates = ", ".join(f"{name} {rate / 1e9:,.0f}" for name, rate in machine.rates.items())
        lines.append(f"- {machine.description}. GFLOP/s: {rates}.")
    return "\n".join(lines)


def _cells(result: Result, precision: str) -> list[str]:
    row, ours = ROWS[result.row], result.ours[precision]
    names = [
        row.title,
        result.dataset,
        "" if row.work in ("dry_run", "cooccurrence") else precision,
    ]
    if ours.seconds is None:
        return [*names, "failed", "", "", "", ""]
    floor = duration(ours.operations / result.machine.rates[precision]) if ours.operations else ""
    peers = [_peer(result.peers.get(peer), ours.seconds) for peer in (LITERAL, PYKEEN)]
    return [*names, duration(ours.seconds), floor, f"{ours.peak:.1f} GB", *peers]


def _peer(peer: Timing | None, ours: float) -> str:
    if peer is None:
        return ""
    if peer.seconds is None:
        return "none, see below"
    return f"{duration(peer.seconds)}, **{peer.seconds / ours:.1f}×**, {peer.peak:.1f} GB"
