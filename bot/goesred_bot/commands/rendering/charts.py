"""Draws a chart as inline SVG."""

from xml.etree import ElementTree

import pygal  # type: ignore[import-untyped]

from goesred_bot.commands.rendering.document import Chart

_MAX_X_LABELS = 10
_MAX_DOTS = 60


def render_chart(chart: Chart) -> str:
    style = pygal.style.Style(
        colors=[category.html_color for category in chart.series],
        background="transparent",
        plot_background="transparent",
        foreground="#59636e",
        foreground_strong="#59636e",
        foreground_subtle="#59636e",
        guide_stroke_color="#e4e8ec",
        major_guide_stroke_color="#e4e8ec",
        guide_stroke_dasharray="0",
        major_guide_stroke_dasharray="0",
        opacity=1,
        opacity_hover=1,
        stroke_opacity=1,
        dot_opacity=1,
        stroke_width=2.5 if chart.kind == "lines" else 0,
        font_family="system-ui, sans-serif",
        label_font_size=13,
        major_label_font_size=13,
    )
    graph = (pygal.Line if chart.kind == "lines" else pygal.StackedBar)(
        style=style,
        width=960,
        height=260,
        margin=8,
        margin_right=44 if chart.kind == "lines" else 8,
        js=[],
        show_legend=False,
        show_dots=all(len(values) - values.count(None) <= _MAX_DOTS for values in chart.series.values()),
        dots_size=3.5,
        include_x_axis=True,
        order_min=0,
        max_scale=6,
        value_formatter="{:,.0f}".format,
        truncate_label=-1,
        x_labels=list(chart.x_labels),
        x_labels_major_every=-(-len(chart.x_labels) // _MAX_X_LABELS),
        show_minor_x_labels=False,
    )
    for category, values in chart.series.items():
        graph.add(category.label, list(values))
    root = graph.render_tree()
    for parent in root.iter():
        parent[:] = [child for child in parent if child.tag not in ("script", "title") and isinstance(child.tag, str)]
    root.attrib |= {"role": "img", "aria-label": chart.description}
    return ElementTree.tostring(root, encoding="unicode")
