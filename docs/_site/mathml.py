"""A Sphinx extension that writes mathematics as MathML, which browsers show without a script."""

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger


def _write(writer, node: nodes.Element) -> None:
    block = isinstance(node, nodes.math_block)
    markup = convert(node.astext(), display="block" if block else "inline")
    markup = markup.replace("<mi>&#x0007E;</mi>", "<mo>&#x223C;</mo>")  # \sim is a relation
    markup = markup.replace("<mi>&#x02032;", '<mi class="prime">&#x02032;')
    if "\\" in markup:  # the converter passes on what it does not know
        getLogger(__name__).warning("Unknown LaTeX in %s", node.astext(), location=node)
    writer.body.append(f'<div class="equation">{markup}</div>' if block else markup)
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_write, None), (_write, None))
    return {"parallel_read_safe": True}
