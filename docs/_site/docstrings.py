"""A Sphinx extension that fits the docstrings to autodoc."""

from sphinx.application import Sphinx

# A user receives these, and never makes one.
_RESULTS = {"Fit", "JointFit", "TreeFit", "Batch", "Loo", "Search", "Pilot"}


def _keep_first_line(app: Sphinx, what: str, name: str, value, options, lines: list[str]) -> None:
    """Napoleon takes what stands before a colon for a property's type, so give it an empty one."""
    if what in ("property", "attribute") and lines and ":" in lines[0]:
        lines[0] = f":{lines[0]}"


def _hide_constructor(app: Sphinx, what: str, name: str, *_) -> tuple[str, None] | None:
    return ("", None) if what == "class" and name.rpartition(".")[2] in _RESULTS else None


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-process-docstring", _keep_first_line, priority=100)
    app.connect("autodoc-process-signature", _hide_constructor)
    return {"parallel_read_safe": True}
