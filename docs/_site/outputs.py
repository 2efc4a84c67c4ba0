"""A Sphinx extension that puts under each block of Python what it prints and draws."""

from pathlib import Path

from docutils import nodes
from page_code import DPI, Picture, run_page
from sphinx.application import Sphinx

import filbert as fb

_SCREEN_DPI = 90


def _image(app: Sphinx, picture: Picture, name: str) -> nodes.image:
    path = Path(app.doctreedir, "figures", f"{name}.png")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(picture.png)
    pixels = int.from_bytes(picture.png[16:20])  # where a PNG holds its width
    width = f"{pixels * _SCREEN_DPI // DPI}px"
    # Sphinx takes a leading slash for its source folder, and what follows may be absolute too.
    return nodes.image(uri=f"/{path}", alt=picture.description, width=width, classes=["plot"])


def add_outputs(app: Sphinx, document: nodes.document) -> None:
    page = Path(app.env.doc2path(app.env.docname))
    if page.suffix != ".md":
        return
    blocks = {block.line: block for block in document.findall(nodes.literal_block)}
    for output in run_page(page):
        text = output.printed
        printed = nodes.literal_block(text, text, language="text", classes=["printed"])
        added = [printed] if text else []
        name = f"{app.env.docname.replace('/', '-')}-{output.line}"
        added += [_image(app, own, f"{name}-{k}") for k, own in enumerate(output.pictures)]
        block = blocks[output.line]
        block.parent.insert(block.parent.index(block) + 1, added)


def _stale_pages(app: Sphinx, env, added, changed, removed) -> list[str]:
    """Run every page again once the library has changed."""
    files = (path for path in Path(fb.__file__).parent.rglob("*") if path.suffix != ".pyc")
    newest = max(path.stat().st_mtime for path in files if path.is_file())
    stale, env.library_time = getattr(env, "library_time", None) != newest, newest
    return list(env.found_docs) if stale else []


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", add_outputs, priority=100)  # before Sphinx collects the images
    app.connect("env-get-outdated", _stale_pages)
    return {"parallel_read_safe": True}
