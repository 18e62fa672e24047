# The published set-up, which would take days. A time limit is shared out among its stages:
# embryo-optim -p configs/poet-2014 --time-limit 600
model: poet
data: ../../mnist  # docs/epigenetic.md says where to get it
classes: [0, 1, 2, 3]
per_class: 1000

hidden: 84
outputs: 20
activation: tanh
centre: false
fitness: margin
mapping: random
sites: 3
reach: 10

search: sections
genes: 1000
section: 20
largest_event: 200
stage_generations: 1000
population: 512
elites: 64
mutation: 0.005
crossover: 0.5
