"""One plain SVG: our time as a share of another program's."""

from html import escape

PEERS = ("bare mcp server", "mcp-server-git", "git grep -il", "qmd", "mcpvault")
LABELS, EQUAL, LONGEST, LINE = 340, 200, 2, 22


def chart(rows):
    rows = [row for row in rows if row.against in PEERS]
    width, height = LABELS + EQUAL * LONGEST + 50, LINE * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="12">',
        "<title>Our time as a share of another program's; shorter is faster</title>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<path d="M{LABELS + EQUAL} {LINE}V{height - LINE / 2}" stroke="#999"/>',
        f'<text x="{LABELS + EQUAL}" y="14" text-anchor="middle">as long as the other</text>',
    ]
    for number, row in enumerate(rows, 2):
        y, bar = number * LINE, round(EQUAL * min(row.ratio, LONGEST))
        label = escape(f"{row.work} / {row.against}")
        parts += [
            f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{label}</text>',
            f'<rect x="{LABELS}" y="{y - 11}" width="{bar}" height="13" fill="#2b7bba"/>',
            f'<text x="{LABELS + bar + 6}" y="{y}">{row.ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
