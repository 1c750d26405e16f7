"""Saved outputs as Markdown.

Given an HTML output, Quarto adds jQuery and RequireJS from a CDN, and it prefers a widget's view, which needs
a kernel, to the same output's HTML. So it is handed HTML as a raw block inside Markdown.
"""

import html
import re
from typing import Any

import yaml

_WIDGET = "application/vnd.jupyter.widget-view+json"


def raw(markup: str) -> str:
    return f"``````{{=html}}\n{markup}\n``````\n"


def figure(markup: str, caption: str, alt: str) -> str:
    """Markdown for an interactive figure. `alt` describes the still that shows where scripts do not run."""
    if alt:
        markup = re.sub(r' alt="[^"]*"', lambda _: f' alt="{html.escape(alt)}"', markup, count=1)
    parts = [raw(f'<figure class="interactive">\n{markup}')]
    if caption:
        parts += [raw("<figcaption>"), f"{caption}\n", raw("</figcaption>")]
    return "\n".join(['::: {.content-visible when-format="html:js"}', *parts, raw("</figure>"), ":::\n"])


def table(markup: str) -> str:
    """Markdown for a data frame, without its own style and with formulas that Quarto can find."""
    markup = re.sub(r'(?s)<style.*?</style>|</?div>| border="1"| style="text-align: right;"', "", markup)
    formula = r"(?<![\w$])\$[^\s$<\"](?:[^$<\"]*[^\s$<\"])?\$(?!\d)"
    return raw(re.sub(formula, r'<span data-qmd="\g<0>"></span>', markup).strip())


def convert_outputs(cell: Any) -> None:
    """Replace the HTML outputs of one of nbdev's cells by Markdown."""
    outputs = []
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        markup = "".join(data.get("text/html", ""))
        if 'class="pl-figure"' in markup:
            caption, alt = (
                yaml.safe_load(cell.directives_.get(key, "")) or "" for key in ("fig-cap", "fig-alt")
            )
            output["data"] = {"text/markdown": figure(markup, caption, alt)}
            cell.source = re.sub(r"(?m)^#\| *fig-(cap|alt):.*\n", "", cell.source)
        elif _WIDGET in data:
            continue  # any other widget is dead without a kernel
        elif markup:
            output["data"] = {"text/markdown": (table if 'class="dataframe"' in markup else raw)(markup)}
        outputs.append(output)
    cell["outputs"] = outputs


def div(classes: str, *parts: str) -> str:
    return "\n\n".join([f"::: {{{classes}}}", *parts, ":::"]) if any(parts) else ""
