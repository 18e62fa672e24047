"""embryo.yaml, and the options `--set` and `--sweep`, whose values are YAML too."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from embryo.errors import InputError, short_repr
from embryo.formats.files import add_entry, read_text, write_text
from embryo.settings.values import Entries, Entry


def read_yaml(path: Path) -> Entries:
    """The file's settings, with their values as text.

    Each setting later converts to its own type. YAML's guesses would make `1e-10` a name, and `no`
    a boolean.
    """
    root = _compose(read_text(path), lambda line: f"{path}:{line}")
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError("expected lines of `key: value`", f"{path}:{root.start_mark.line + 1}")
    entries: Entries = {}
    for name, node in root.value:
        where = f"{path}:{name.start_mark.line + 1}"
        key = _key(str(_value(name, where)))
        add_entry(entries, key, Entry(_value(node, where), where), key)
    return entries


def parse_assignment(text: str) -> Entries:
    """The one setting in `KEY=VALUE`."""
    key, equals, value = text.partition("=")
    where = f"--set {short_repr(text)}"
    if not equals:
        raise InputError("expected KEY=VALUE", where)
    return {_key(key): _option_entry(value, where)}


def parse_sweep(text: str) -> tuple[str, list[Entry]]:
    """The key and the values of `KEY=A,B,C`, in which a value may be a list in brackets."""
    key, equals, values = text.partition("=")
    where = f"--sweep {short_repr(text)}"
    if not equals:
        raise InputError("expected KEY=VALUE,VALUE,...", where)
    words = re.findall(r"\[[^]]*]|[^,\s][^,]*", values)
    return _key(key), [_option_entry(word, where) for word in words]


def write_yaml(path: Path, settings: dict[str, Any]) -> None:
    write_text(path, yaml.safe_dump(settings, sort_keys=False, default_flow_style=None))


def _option_entry(text: str, where: str) -> Entry:
    """A value from the command line, where errors have no line number."""
    node = _compose(text, lambda line: where)
    return Entry(_value(node, where), where)


def _key(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _compose(text: str, where: Callable[[int], str]) -> yaml.Node | None:
    """YAML's tree of nodes, or None if the text is empty. `where` names a line in an error."""
    text = text.replace("\t", "    ").replace("\xa0", " ")
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        line = mark.line + 1 if mark else 1
        raise InputError(f"not valid YAML: {cause}", where(line)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"not valid YAML: {error.reason}", where(line)) from None
    except RecursionError:
        raise InputError("not valid YAML: nested too deeply", where(1)) from None
    return node


def _value(node: yaml.Node | None, where: str) -> Any:
    """A node as None, a text, or a list of texts."""
    if node is None or node.tag.endswith(":null"):
        return None
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if not all(isinstance(item, yaml.ScalarNode) for item in node.value):
        raise InputError("expected a value or a flat list of values; settings do not nest", where)
    return [item.value for item in node.value]
