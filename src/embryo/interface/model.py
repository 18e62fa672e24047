"""`Model`: the one object through which runs, studies and commands reach a model.

A genome's *config* is the settings that it needs to be replayed. A params file has it in its
*trailer*, a line of JSON after the numbers.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from msgspec import Struct

from embryo.errors import InputError
from embryo.formats.params import BEST, Params
from embryo.interface.inputs import Inputs, Pictures, Sources
from embryo.interface.task import Task
from embryo.organism import Organism
from embryo.pixels import resized
from embryo.settings import PictureSettings, RunSettings, Settings
from embryo.settings.values import Entry, parse
from embryo.viewer.scene import Scene
from embryo.workers import Workers
lazy from embryo.interface.training import Training


class Model(ABC):
    """Subclass this to add a model, and pass the subclass to `register_model`.

    A model reads its inputs, makes a `Training` that searches, and loads a saved genome as an
    `Organism`. It then has run folders, resuming, studies, reports, exports and the window.

    Attributes:
        name: Its value of the setting `model`.
        groups: Its groups of settings, as frozen `msgspec.Struct` classes. The first is its
            *config*: all that a genome needs to be replayed, which params files record.
        input_keys: The settings that name its input files.
        derived_keys: Fields of its groups that users may not set, as the inputs decide them.
        budget_keys: Its own settings that a resumed run may raise.
        plugins: The keywords under which the library passes it Python objects.
        load_options: The keywords of `load` that it takes.
        params_files: The files of its genomes in a run folder.
        added_settings: Its settings that the first release did not have, with the values that
            describe that release's runs.
        changed_defaults: Its keys that had another default in the first release. A run of that
            release keeps its own values when it is resumed.

    Example:
        CONTRIBUTING.md walks through a whole model.
    """

    name: str
    groups: tuple[type[Struct], ...]
    input_keys: tuple[str, ...] = ("targets", *PictureSettings.__struct_fields__)
    derived_keys: tuple[str, ...] = ()
    budget_keys: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    load_options: tuple[str, ...] = ()
    params_files: tuple[str, ...] = (BEST,)
    added_settings: tuple[tuple[str, object], ...] = ()
    changed_defaults: tuple[str, ...] = ()

    @abstractmethod
    def read(self, settings: Settings, sources: Sources) -> tuple[Settings, Inputs]:
        """Read and check the inputs.

        Args:
            settings: As the user gave them, each checked by itself.
            sources: Where the inputs are.

        Returns:
            The settings with all that the inputs decide, such as the size; and the inputs.
        """

    @abstractmethod
    def training(self, task: Task, workers: Workers) -> Training:
        """Prepare a search. This should be quick, since it also serves to check a task.

        Args:
            task: What to search for.
            workers: The threads that it may use.

        Returns:
            The search, which has not begun.
        """

    @abstractmethod
    def load(self, params: Params, file: Path, options: dict[str, object]) -> Organism:
        """Bring a saved genome to life.

        Args:
            params: The genome and its trailer, which `config_of` reads.
            file: The params file, beside which the model's other genomes may lie.
            options: Those of `load_options` that the user gave.

        Returns:
            An organism that has taken no step.
        """

    def scene(self, organism: Organism, inputs: Inputs | None) -> Scene:
        """Say what the window and the exports show.

        Args:
            organism: One that `load` or a result gave.
            inputs: Those of its run, if they are at hand.

        Returns:
            By default, its picture beside its target.
        """
        return Scene(organism, target_pictures(inputs, organism))

    def inherited(self, config: dict[str, object]) -> dict[str, object]:
        """Say which settings a run takes over from its `initial_genome`.

        Args:
            config: The trailer of that genome's file.

        Returns:
            The defaults for the new run. Keys that users may not set are ignored.
        """
        return config

    @property
    def keys(self) -> list[str]:
        """The settings that users may give."""
        groups: list[type[Struct]] = [*self.groups, RunSettings]
        fields = [key for group in groups for key in group.__struct_fields__]
        own = [key for key in fields if key not in self.derived_keys]
        return list(dict.fromkeys(["model", "initial_genome", *self.input_keys, *own]))


def config_of[Group: Struct](
    params: Params, kind: type[Group], needed: tuple[str, ...] = ()
) -> Group:
    """The checked config in a genome's trailer, which must have the `needed` keys."""
    if not params.config:
        cause = f"found {len(params.genome)} weights but no trailer"
        raise InputError(f"{cause}; if the file is whole, name its settings with -e", params.where)
    if missing := sorted(set(needed) - params.config.keys()):
        raise InputError(f"the trailer lacks {', '.join(missing)}", params.where)
    return parse(kind, {key: Entry(value, params.where) for key, value in params.config.items()})


def target_pictures(inputs: Inputs | None, organism: Organism) -> list[Any]:
    """The targets among a run's inputs, at the organism's size."""
    targets = inputs.targets if isinstance(inputs, Pictures) else []
    return [resized(target.picture, organism.width, organism.height) for target in targets]
