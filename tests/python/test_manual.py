"""Runs the manual's Python examples and hornbeam commands, and follows its links."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import sklearn

from hornbeam.cli import main

ROOT = Path(__file__).parents[2]
FIRST_PAGE = ROOT / "docs/getting-started.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Without this, each run of crossover would take a minute.
MORE_FLAGS = {"crossover": ["--seconds", "0.5"]}


def examples(page):
    """Python source, or a command's arguments."""
    for language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            yield text
        elif language == "pycon":
            yield "\n".join(re.findall(r"^>>> (.*)", text, re.MULTILINE))
        elif language == "sh":
            for line in re.findall(r"^hornbeam (.*)", text.replace("\\\n", " "), re.MULTILINE):
                yield shlex.split(line, comments=True)


def run(page, names):
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        else:
            assert main(example + MORE_FLAGS.get(example[0], [])) == 0, example


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("manual"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run(FIRST_PAGE, names)
    return folder, names


@pytest.mark.large
@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.stem)
def test_a_pages_examples_run(page, started, tmp_path, monkeypatch):
    folder, names = started
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    with sklearn.config_context():
        run(page, dict(names))
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
