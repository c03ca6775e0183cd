"""One plain SVG: each row's ratio as a share of its target."""

from html import escape

LABELS, TARGET, LONGEST, LINE = 430, 150, 2, 20


def chart(rows):
    rows = [row for row in rows if row.target is not None]
    width, height = LABELS + TARGET * LONGEST + 110, LINE * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12">',
        "<title>Each ratio against its target; shorter is better</title>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<path d="M{LABELS + TARGET} {LINE}V{height - LINE / 2}" stroke="#999"/>',
        f'<text x="{LABELS + TARGET}" y="14" text-anchor="middle">target</text>',
    ]
    for number, row in enumerate(rows, 2):
        y, bar = number * LINE, round(TARGET * min(row.ratio / row.target, LONGEST))
        label = escape(f"{row.work} / {row.against}")
        figure = f"{row.ratio:.3g} {'≤' if row.met else '&gt;'} {row.target:g}"
        colour = "#2b7bba" if row.met else "#d95f02"
        parts += [
            f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{label}</text>',
            f'<rect x="{LABELS}" y="{y - 11}" width="{bar}" height="13" fill="{colour}"/>',
            f'<text x="{LABELS + max(bar, TARGET) + 6}" y="{y}">{figure}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
