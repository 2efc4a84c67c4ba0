"""The Python in the README and the manual runs, each page from top to bottom."""

import re
import runpy

import pytest
from page_code import BLOCK, ROOT, run_page

import filbert as fb

LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=name)
def test_the_code_of_a_page_runs(page):
    run_page(page)


def test_each_block_has_its_own_output(tmp_path):
    blocks = ["from matplotlib import pyplot\nx = 6\npyplot.title('six')", "print(7 * x)"]
    (page := tmp_path / "page.md").write_text("".join(f"```python\n{b}\n```\n" for b in blocks))
    first, second = run_page(page)
    assert (first.line, first.printed, second.line, second.printed) == (1, "", 6, "42")
    assert [picture.png[1:4] for picture in first.pictures + second.pictures] == [b"PNG"]


def test_a_warning_about_a_fit_fails_a_page(tmp_path):
    code = "import warnings, filbert\nwarnings.warn('stuck', filbert.FitWarning)"
    (page := tmp_path / "page.md").write_text(f"```python\n{code}\n```\n")
    with pytest.raises(fb.FitWarning, match="stuck"):
        run_page(page)


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in LINK.findall((ROOT / "README.md").read_text("utf-8"))}
    assert {name(page) for page in PAGES if page not in listed} == {"README.md", "docs/index.md"}


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^   (\w+)$", (ROOT / "docs" / "api.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(fb.__all__)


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
