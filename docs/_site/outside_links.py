"""A Sphinx extension that offers Markdown outside docs/ as a file, like any other linked source."""

import re
from pathlib import Path

from sphinx.application import Sphinx

_LINK_UPWARDS = re.compile(r"\]\((\.\./[^)#\s]+\.md)\)")


def _mark(app: Sphinx, name: str, source: list[str]) -> None:
    def marked(link: re.Match[str]) -> str:
        target = (Path(app.srcdir, name).parent / link[1]).resolve()
        return link[0] if target.is_relative_to(app.srcdir) else f"](path:{link[1]})"

    source[0] = _LINK_UPWARDS.sub(marked, source[0])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _mark)
    return {"parallel_read_safe": True}
