"""The table of models. Each is imported only when it is used.

A package outside this one adds a model with `register_model`, or with an entry point in the group
`embryo.models`, which the commands find too.
"""

import functools
import pkgutil
from importlib import metadata

from embryo.errors import InputError, short_repr
from embryo.interface.model import Model

DEFAULT = "cellular"

_TABLE = {
    "cellular": "embryo.models.cellular.model:CellularModel",
    "epigenetic": "embryo.models.epigenetic.model:PaintingModel",
    "poet": "embryo.models.epigenetic.model:PoetModel",
}


def register_model(model: type[Model]) -> None:
    """Add a model to the table, so that the setting `model` can name it in this process.

    Args:
        model: A subclass of `Model` at the top level of a module. Its `name` is its key.

    Example:
        ```python
        from toy_model import Waves  # the example in CONTRIBUTING.md

        embryo.register_model(Waves)
        embryo.optimize("flag.png", model="waves", evaluations=100)
        ```
    """
    _TABLE[model.name] = f"{model.__module__}:{model.__qualname__}"


def find_model(name: object, where: object = None) -> Model:
    """The model of that name. A name is only ever looked up, never imported as it stands."""
    key = str(name).lower()
    location = _TABLE.get(key) or _installed().get(key)
    if not location:
        raise InputError(
            f"model must be {' or '.join(model_names())}, not {short_repr(name)}", where
        )
    return pkgutil.resolve_name(location)()


def model_names() -> list[str]:
    return list(_TABLE | _installed())


@functools.cache
def _installed() -> dict[str, str]:
    return {point.name: point.value for point in metadata.entry_points(group="embryo.models")}
