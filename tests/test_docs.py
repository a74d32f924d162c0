"""The docs' examples run, and give the output that they show."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ensemble.experiment.config.reference import reference_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks_of(page):
    return re.findall(r"^```(python|pycon|console|yaml)\n(.*?)^```", page.read_text(), flags=re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_the_examples_run(page, command, folder, monkeypatch):
    """A block whose first line is a comment with a file's name is saved under it. `sh` blocks are not run."""
    shutil.copytree(ROOT / "configs", "configs")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "example"}
    for language, text in blocks_of(page):
        if named := re.match(r"# (\S+\.(py|yaml))\n", text):
            Path(named[1]).write_text(text)
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert not doctest.DocTestRunner(verbose=False, optionflags=LOOSELY).run(session, clear_globs=False).failed
            names = session.globs
        for line, shown in (
            re.findall(r"^\$ ensemble (.*)\n((?:(?!\$ ).*\n)*)", text, flags=re.M) if language == "console" else ()
        ):
            printed = command(*shlex.split(line, comments=True)).out
            assert not shown.strip() or doctest.OutputChecker().check_output(shown, printed, LOOSELY), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_config_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text() == reference_page(), (
        "Run: ensemble list --markdown > docs/reference.md"
    )
