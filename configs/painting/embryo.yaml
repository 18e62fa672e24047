# embryo-optim -p configs/painting
model: epigenetic
targets: [../../targets/large/town.png]
time_limit: 20  # without it, the run goes on to 40 dB
