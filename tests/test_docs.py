"""The manual's examples run as written."""

import re
import shlex
import shutil

from conftest import ROOT

from embryo.settings import KEYS


def test_the_commands_of_the_readme(command):
    shutil.copytree(ROOT / "targets", "targets")
    found = re.findall(r"(?:^|&& )embryo-(optim|view) (.*)", (ROOT / "README.md").read_text(), re.M)
    assert len(found) >= 4
    for name, arguments in found:
        status, output, _ = command(name, *shlex.split(arguments))
        assert status == 0
        assert "NOT reproduced" not in output


def test_the_examples_of_the_library_page():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S):
        exec(code, names)
    assert names["result"].evaluations == 100


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [key for keys in KEYS.values() for key in keys if f"`{key}`" not in page] == []
