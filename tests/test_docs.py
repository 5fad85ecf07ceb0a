import re
import shlex

import pytest
from helpers import FIXTURES, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED = FIXTURES / "released"


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S
    )


def commands(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:]
        for line in lines
        if line.startswith("mirdx ")
    ]


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in [*PAGES, *sorted(RELEASED.glob("*.md"))]
        if commands(page) or blocks(page, "python")
    ],
    ids=lambda page: f"{page.parent.name}/{page.name}".removeprefix(ROOT.name),
)
def test_the_examples_run(page, mirdx, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mirdx("init", ".")
    for command in commands(page):
        if command[0] == "init":
            mirdx(*command)
            monkeypatch.chdir(command[1])
        else:
            assert mirdx(*command)
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize(
    "notebook", sorted(RELEASED.glob("*.py.txt")), ids=lambda path: path.name
)
def test_a_released_notebook_still_runs(notebook, capsys):
    exec(notebook.read_text(encoding="utf-8"), {})
    assert "cross-validated AUC" in capsys.readouterr().out


def test_the_readme_indexes_every_figure_and_notebook():
    text = PAGES[0].read_text(encoding="utf-8")
    patterns = re.findall(
        r"`((?:ricci|elias|endo|discovery|qpcr|external)[\w*]+)`", text
    )
    indexed = {
        path.stem for pattern in patterns for path in ROOT.glob(f"figures/{pattern}.*")
    }
    assert indexed == {path.stem for path in ROOT.glob("figures/*")}
    assert all(path.name in text for path in ROOT.glob("notebooks/*.ipynb"))
