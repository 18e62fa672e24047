# embryo-optim -p configs/poet-demo
model: poet
data: demo  # digits that the program draws; or a folder of IDX files, or an .npz
genes: 600
candidates: 128  # more find better genes, and take longer
