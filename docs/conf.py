"""Sphinx's settings for the manual, which scripts/site builds."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("_site")))

project = html_title = "Filbert"
copyright = "The Filbert developers"

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "docstrings",
    "mathml",
    "outputs",
    "outside_links",
]
exclude_patterns = ["_site"]
templates_path = ["_site/templates"]

# The pages stay plain Markdown, with the mathematics and the anchors that GitHub gives them.
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes_action = "D"  # only dashes, since "ml" in a docstring is a Python string
html_math_renderer = "mathml"

default_role = "literal"  # docstrings mark code with single backticks
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # most are private aliases; the docstrings say what is taken
autodoc_preserve_defaults = True
napoleon_numpy_docstring = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["_site/static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_theme_options = {
    "light_css_variables": {"color-brand-primary": "#1f5f99", "color-brand-content": "#1f5f99"}
}
