"""The headline ratios as a bar chart in SVG."""

from html import escape

from model import Cell, Outcome

WIDTH, LEFT, SPAN, TOP, STEP = 720, 170, 380, 58, 24
# A longer bar is cut here, so that one large ratio does not flatten the others.
LONGEST = 12


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " " + style}>{escape(words)}</text>'


def draw(cells: list[Cell], outcomes: dict[str, Outcome]) -> str:
    bars = [
        (outcome.ratio, cell.headline, min(outcome.peers, key=outcome.peers.__getitem__))
        for cell in cells
        if cell.headline and (outcome := outcomes[cell.name]).ratio and not outcome.faults
    ]
    bottom, unit, gray = TOP + STEP * len(bars), SPAN / LONGEST, 'fill="#59636e"'
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}" '
            'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">'
        ),
        f'<rect width="{WIDTH}" height="{bottom + 32}" fill="#fff"/>',
        text(
            16,
            24,
            "How many times as fast as the fastest peer",
            'font-size="15" font-weight="bold"',
        ),
        text(
            16, 43, "Solve time of selected jobs on generated data, index building included", gray
        ),
    ]
    for row, (ratio, label, peer) in enumerate(sorted(bars, reverse=True)):
        y, end = TOP + STEP * row, LEFT + unit * min(ratio, LONGEST)
        tip = 8 if ratio > LONGEST else 0
        after = max(end + tip, LEFT + unit) + 6
        outline = f"M{LEFT} {y}H{end:.1f}l{tip} 8l-{tip} 8H{LEFT}z"
        parts += [
            text(LEFT - 8, y + 13, label, 'text-anchor="end"'),
            f'<path d="{outline}" fill="#3b7dd8"/>',
            text(after, y + 13, f"{ratio:.{int(ratio < 10)}f}×", 'font-weight="bold"'),
            text(after + 42, y + 13, peer, gray),
        ]
    parts += [
        f'<path d="M{LEFT + unit:.1f} {TOP - 5}V{bottom}" stroke="#000" stroke-dasharray="3"/>',
        text(LEFT + unit, bottom + 16, "as fast as the peer", f'text-anchor="middle" {gray}'),
    ]
    return "\n".join([*parts, "</svg>\n"])
