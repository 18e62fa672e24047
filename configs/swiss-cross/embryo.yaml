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
# stages: growing    # or scaffold, the quick constructed baseline; or direct, as published
# noise: 0.01        # in every step; with update_rate: 0.5, half the cells update in each
# sizes: [16, 40]    # one genome for every longer side in this range
# signal: input      # how several targets are told apart; or scaling, cutting, alternation
# grid: static       # or variable: cells that merge and divide
# model: cellular    # or epigenetic, which paints large pictures; or poet, for classifiers
