"""The manual's examples run as written."""

import functools
import re
import shlex

import toy_model
from conftest import BANDS, ROOT

import embryo
from embryo import models


def test_the_commands_of_the_readme_and_the_tutorial(command):
    command("init", ".")
    text = (ROOT / "README.md").read_text() + (ROOT / "docs/tutorial.md").read_text()
    found = re.findall(r"(?:^|&& )embryo-(optim|view|report) (.*)", text, re.M)
    assert len(found) >= 12
    for name, arguments in found:
        status, output, _ = command(name, *shlex.split(arguments), *["-s", 1] * (name == "optim"))
        assert (status, "NOT reproduced" in output) == (0, False)


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / name if name else page
            assert file.exists()
            if anchor:
                headings = re.findall("^#+ (.*)", file.read_text(), re.M)
                words = [re.sub(r"[^\w -]", "", heading.lower()) for heading in headings]
                assert anchor in [each.replace(" ", "-") for each in words]


def test_the_examples_of_the_library_page():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S):
        exec(code, names)
    assert names["result"].evaluations == 100


def test_the_optimiser_of_the_contributing_page_resumes_exactly(monkeypatch):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)
    names = {}
    exec(code, names)
    monkeypatch.setattr(toy_model, "CmaEs", lambda at, *rest: names["HillClimber"](at, rest[-1]))
    monkeypatch.setattr(models, "_TABLE", dict(models._TABLE))
    embryo.register_model(toy_model.Waves)
    waves = functools.partial(embryo.optimize, BANDS, model="waves", seed=1)
    part = waves(generations=10, output="run")
    resumed = waves(generations=40, output="run", resume=True)
    assert resumed.fitness == waves(generations=40).fitness < part.fitness


def test_every_public_name_is_in_the_api_reference():
    listed = re.findall(r"^::: embryo\.(\w+)$", (ROOT / "docs/api.md").read_text(), re.M)
    assert sorted(listed) == sorted(embryo.__all__)


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [
        key
        for name in ("cellular", "epigenetic", "poet")
        for key in models.find_model(name).keys
        if f"`{key}`" not in page
    ] == []
