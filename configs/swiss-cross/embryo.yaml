# embryo-optim -p configs/swiss-cross
# Only `targets` is required. docs/settings.md lists every key.
targets: [../../targets/swiss-cross.pgm]

# The published network, of 111 weights. Leave these out to have a size chosen for you.
states: 1
chemicals: 2
hidden: 8

stages: scaffold  # or growing, which evolves every weight; or direct, the published protocol
