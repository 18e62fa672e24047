"""Saved genomes of the cellular model, checked and verified so that a search can go on."""

from embryo.errors import InputError
from embryo.formats.params import BEST, Genomes, Params
from embryo.models.cellular.development.automaton import Automaton
from embryo.models.cellular.development.structure_simulator import StructureSimulator
from embryo.models.cellular.evaluation.grid_verdicts import JointVerdict, StructureVerdict
from embryo.models.cellular.evaluation.problem import Problem
from embryo.models.cellular.evaluation.range_verdict import verdict_on
from embryo.models.cellular.loading import cellular_config
from embryo.models.cellular.result import describe_network
from embryo.models.cellular.scaffold import holds_scaffold
from embryo.models.cellular.settings import NETWORK_SIZE, STRUCTURE_FILE, Plan
from embryo.search.objective import Outcome


def check_initial(initial: Genomes, automaton: Automaton, plan: Plan) -> None:
    """Refuse an `initial_genome` that was made for another grid or network."""
    config = automaton.config
    needed = STRUCTURE_FILE if config.grid == "variable" and plan.phases == "sequential" else BEST
    if needed not in initial:
        raise InputError(f"with grid={config.grid}, initial_genome needs a {needed}")
    name, saved = next(iter(initial.items()))
    weights = len(_without_steps(saved).genome if name == STRUCTURE_FILE else saved.genome)
    made_for = cellular_config(saved, config)
    if made_for.channels != config.channels:
        kinds = ("grey", "RGB") if config.channels == 3 else ("RGB", "grey")
        raise InputError("initial_genome grows {} pictures, but the targets are {}".format(*kinds))
    keys = "controller", *NETWORK_SIZE
    same_network = all(getattr(made_for, key) == getattr(config, key) for key in keys)
    if weights != automaton.controller.size or not same_network:
        cause = f"initial_genome has {weights:,} weights, and does not fit this network"
        raise InputError(f"{cause}: {describe_network(automaton)}")


def verify_saved(genomes: Genomes, problem: Problem, plan: Plan) -> Outcome:
    """Replay the genomes of a run folder, and return the outcome of the last phase among them.

    On a variable grid, the colour genome may be missing or all zeros. The outcome is then that of
    the structure genome.
    """
    colour = genomes.get(BEST)
    if colour and plan.phases == "simultaneous":
        joint = JointVerdict(problem, colour.genome, _simulator(problem))
        joint.provenance = colour.provenance or "evolved"
        joint.structure.provenance = joint.provenance
        return joint
    if problem.automaton.config.grid == "variable":
        if STRUCTURE_FILE not in genomes:
            raise InputError(f"a variable grid needs the {STRUCTURE_FILE} beside its {BEST}")
        saved = _without_steps(genomes[STRUCTURE_FILE])
        structure_problem = _with_its_network(problem, saved)
        structure = StructureVerdict(structure_problem, saved.genome, _simulator(structure_problem))
        structure.provenance = saved.provenance or "evolved"
        if not colour or not colour.genome.any():  # all zeros: stopped before it had any colours
            return structure
        problem = problem.on(structure.tiling, structure)
    if not colour:
        raise InputError(f"there is no {BEST} to go on from")
    verdict = verdict_on(_with_its_network(problem, colour), colour.genome)
    on_scaffold = holds_scaffold(verdict.problem.automaton, colour.genome)
    if colour.provenance:
        verdict.provenance = colour.provenance
    else:  # the file does not say, so claim no more than is certain
        verdict.provenance = "constructed" if on_scaffold else "learnt"
    return verdict


def _without_steps(structure: Params) -> Params:
    """The structure file's params, without the count of steps that precedes the weights."""
    return structure._replace(genome=structure.genome[1:])


def _simulator(problem: Problem) -> StructureSimulator:
    return StructureSimulator(problem.automaton, workers=problem.workers)


def _with_its_network(problem: Problem, saved: Params) -> Problem:
    """The problem with the saved genome's network, whose size a search may have chosen."""
    config = cellular_config(saved, problem.automaton.config)
    if config.controller == problem.automaton.config.controller == "mlp":
        problem = problem.with_network(config.states, config.chemicals, config.hidden)
    problem.automaton.controller.with_genome(saved.genome)  # checks its length
    return problem
