"""The Python in the README and the manual runs, each page from top to bottom."""

import re
import runpy
from pathlib import Path

import pytest

import filbert as fb

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.filterwarnings("error::filbert.FitWarning")
@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    # Pages read the examples' data by relative path, and may write files.
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    text, namespace = page.read_text("utf-8"), {"__name__": "manual"}
    for block in BLOCK.finditer(text):
        # Padded so that a traceback gives the line of the page.
        code = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(code, str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []


def test_every_public_name_has_a_docstring():
    public = {name: getattr(fb, name) for name in fb.__all__}
    for owner, value in list(public.items()):
        members = vars(value) if isinstance(value, type) else {}
        for member in (m for m in members if not m.startswith("_")):
            if callable(found := getattr(value, member)) or isinstance(found, property):
                public[f"{owner}.{member}"] = found
    assert [name for name, value in public.items() if not value.__doc__] == []


@pytest.mark.filterwarnings("error::filbert.FitWarning")
def test_the_disease_map_example_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "disease_map.py"), run_name="__main__")
    assert "area.mix" in capsys.readouterr().out
