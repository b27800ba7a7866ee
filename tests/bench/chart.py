"""Draws the ranking suite as an SVG: one dot for each scorer, on a logarithmic axis of speed-up."""
import math
from xml.sax.saxutils import escape

from support import Report

COLOURS = {"common_neighbors": "#0072b2", "jaccard": "#d55e00", "resource_allocation": "#009e73",
           "adamic_adar": "#000000", "preferential_attachment": "#cc79a7"}
TICKS = [0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256]
WIDTH, LEFT, TOP, ROW = 800, 250, 60, 24


def x_of(ratio: float) -> float:
    return LEFT + (WIDTH - LEFT - 30) * math.log(ratio / TICKS[0], TICKS[-1] / TICKS[0])


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def dot(x: float, y: float, scorer: str) -> str:
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" fill="{COLOURS[scorer]}" opacity="0.8"/>'


def draw_chart(suites: dict[str, list[Report]]) -> str:
    bottom = TOP + 2 * ROW * len(suites)
    parts = [text(20, 22, "Ranking speed, as a multiple of the frozen-graph baseline's")]
    x = 26
    for scorer in COLOURS:
        parts += [dot(x, 42, scorer), text(x + 10, 46, scorer.replace("_", " "))]
        x += 40 + 7 * len(scorer)
    for tick in TICKS:
        colour = "#444" if tick == 1 else "#ddd"
        parts += [f'<path d="M{x_of(tick):.0f} {TOP}V{bottom}" stroke="{colour}"/>',
                  text(x_of(tick), bottom + 16, f"{tick}x", "middle")]
    y = TOP + ROW / 2
    for name, rows in suites.items():
        for viewers in ("uniform", "by degree"):
            parts.append(text(LEFT - 10, y + 4, f"{name}, {viewers}", "end"))
            parts += [dot(x_of(row["reference_us"] / row["us"]), y, row["scorer"])
                      for row in rows if row["viewers"] == viewers]
            y += ROW
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
