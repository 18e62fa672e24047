# An experiment, for `embryo-optim -p THIS_FOLDER`. Only `targets` is required.
targets: [../../targets/swiss-cross.pgm]  # any pictures of one size; one genome grows them all

# resize: 64         # shrink large pictures to this many pixels on their longer side
# time_limit: 30     # seconds; without a budget, a run stops by itself
# seed: 1            # the same seed gives the same genome

# The published network, of 111 weights. Without these, a size is chosen for you.
# states: 1
# chemicals: 2
# hidden: 8

# search: hybrid     # or gradient, cmaes, pareto
# stages: scaffold   # or growing, which evolves every weight; or direct, the published protocol
# signal: input      # how several targets are told apart; or scaling, cutting, alternation
# grid: static       # or variable: cells that merge and divide
# model: cellular    # or epigenetic, which paints large pictures; or poet, for classifiers
