"""embryo.conf, the experiment file of the 2010 program.

It holds `name = value` settings, and *groups* that nest them in brackets. `#` starts a comment.

    width = 32
    target.pic = disc | cross
    controller( mlp.controller( nb.hidden.neurons = 8 ) )
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from embryo.errors import InputError, short_repr, unknown_key
from embryo.formats.files import add_entry, read_text
from embryo.settings.values import Entries, Entry, convert

_TOP = ""  # the name of the group that is the whole file
# The settings that each group may hold, and their keys in embryo.yaml.
_SETTINGS = {
    _TOP: {
        "width": "width",
        "height": "height",
        "nb.states": "states",
        "nb.chemicals": "chemicals",
        "diffuse.chemicals": "diffuse",
        "target.pic": "targets",
        "path": "path",
        "nb.steps.max": "max_steps",
        "different.init.values": "start",
        "gui.output": "watch",
    },
    "mlp.controller": {"nb.hidden.neurons": "hidden"},
    "esn.controller": {"density": "density", "spectral.radius": "spectral_radius"},
    "energy.monitor": {"window.size": "window"},
    "fixed.monitor": {"max.nb.steps": "fixed_steps"},
}
# The groups that each group may hold.
_GROUPS = {
    _TOP: ["controller", "monitor"],
    "controller": ["mlp.controller", "esn.controller"],
    "monitor": ["energy.monitor", "fixed.monitor"],
}
# A comment, a quoted text, a punctuation mark, a word, or a quote that is never closed.
_TOKEN = re.compile(r'#.*|"[^"]*"|[=()]|[^\s=()#"]+|"')
_END = Entry("")  # the token after the last
_NOT_WORDS = "=", "(", ")", _END.value
_PUBLISHED_HIDDEN_NEURONS = 8


def read_embryo_conf(path: Path) -> Entries:
    """The file's settings under their embryo.yaml keys."""
    entries = _parse(list(_tokens(path)))
    if start := entries.get("start"):
        ramp = convert("different.init.values", start, bool)
        entries["start"] = Entry("ramp" if ramp else "zeros", start.where)
    folder = Path(entries.pop("path", Entry("")).value)
    if targets := entries.get("targets"):
        names = [name.strip() for name in targets.value.split("|") if name.strip()]
        files = [str(folder / _with_suffix(name, path.parent / folder)) for name in names]
        entries["targets"] = Entry(files, targets.where)
        entries["grid"] = Entry("variable" if len(names) == 1 else "static", targets.where)
        entries["signal"] = Entry("cutting", targets.where)
    # Unless the file says otherwise, the hidden layer has the published size.
    return {"hidden": Entry(_PUBLISHED_HIDDEN_NEURONS, str(path))} | entries


def _with_suffix(name: str, folder: Path) -> str:
    """The file of a target. The 2010 program left out `.pgm`, but a full name is accepted too."""
    named_in_full = os.path.isfile(folder / name) and not os.path.isfile(folder / f"{name}.pgm")
    return name if named_in_full else f"{name}.pgm"


def _tokens(path: Path) -> Iterator[Entry]:
    """Each word and punctuation mark, with its file and line."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        for word in _TOKEN.findall(line):
            if not word.startswith("#"):
                yield Entry(word, f"{path}:{number}")


def _parse(tokens: list[Entry]) -> Entries:
    entries: Entries = {}
    open_groups = [Entry(_TOP)]
    # A stack with the next token on top. Two `_END`s lie below, as parsing looks two tokens ahead.
    tokens = [_END, _END, *reversed(tokens)]
    while (token := tokens.pop()) is not _END:
        name = token.value.lower()
        group = open_groups[-1].value
        settings = _SETTINGS.get(group, {})
        subgroups = _GROUPS.get(group, [])
        if name == ")" and group != _TOP:
            open_groups.pop()
        elif name in settings:
            entry = Entry(_value(token, tokens), token.where)
            add_entry(entries, settings[name], entry, name)
        elif name in subgroups:
            if tokens.pop().value != "(":
                raise InputError(f"expected ( after {name}", token.where)
            if group != _TOP:  # mlp.controller within controller means `controller: mlp`
                add_entry(entries, group, Entry(name.partition(".")[0], token.where), group)
            open_groups.append(Entry(name, token.where))
        elif name in _NOT_WORDS:
            raise InputError(f"unexpected {short_repr(name)}", token.where)
        elif group != _TOP and name in [*_SETTINGS[_TOP], *_GROUPS[_TOP]]:
            break  # a name from the top level: the open group lacks its bracket
        else:
            raise unknown_key(token.value, [*settings, *subgroups], token.where)
    if len(open_groups) > 1:
        raise InputError(f"{open_groups[-1].value}( is never closed", open_groups[-1].where)
    return entries


def _value(key: Entry, tokens: list[Entry]) -> str:
    """Take `= value` from the stack of tokens."""
    if tokens.pop().value != "=":
        raise InputError(f"expected = after {key.value}", key.where)
    words = [tokens.pop().value]
    if words[0] in _NOT_WORDS or tokens[-1].value == "=":
        raise InputError(f"{key.value} has no value", key.where)
    while key.value.lower() == "target.pic" and _continues_list(words[-1], tokens):
        words.append(tokens.pop().value)
    return " ".join(word.strip('"') for word in words)


def _continues_list(last: str, tokens: list[Entry]) -> bool:
    """Whether the next token belongs to a list `a | b`, which may have spaces around its bars."""
    word = tokens[-1].value
    if word in _NOT_WORDS or tokens[-2].value in ("=", "("):
        return False
    return "|" in word or (last.endswith("|") and word.lower() not in _SETTINGS[_TOP])
