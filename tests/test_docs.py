"""The manual's examples run as written."""

import re
import shlex

from conftest import ROOT

from embryo.models import find_model


def test_the_commands_of_the_readme_and_the_tutorial(command):
    command("init", ".")
    text = (ROOT / "README.md").read_text() + (ROOT / "docs/tutorial.md").read_text()
    found = re.findall(r"(?:^|&& )embryo-(optim|view|report) (.*)", text, re.M)
    assert len(found) >= 12
    for name, arguments in found:
        status, output, _ = command(name, *shlex.split(arguments), *["-s", 1] * (name == "optim"))
        assert (status, "NOT reproduced" in output) == (0, False)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / name if name else page
            assert file.exists()
            if anchor:
                headings = re.findall("^#+ (.*)", file.read_text(), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_examples_of_the_library_page():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S):
        exec(code, names)
    assert names["result"].evaluations == 100


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [
        key
        for name in ("cellular", "epigenetic", "poet")
        for key in find_model(name).keys
        if f"`{key}`" not in page
    ] == []
