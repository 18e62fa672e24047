"""Epigenetic Tracking, which paints a picture, and POET, which grows a vector of parameters.

A *body* is a grid of *sites*, each empty or holding a cell with a value. It develops in *stages*.
In each, some genes fire, and each causes an *event* on an ellipse of sites around a *stem cell*.
In POET every site adds its value to one parameter, such as a weight of a classifier.
docs/epigenetic.md has the rules.

    genes.py, body.py, layout.py   a gene's numbers, development, and the body that it starts from
    network.py                     the classifier that a POET body stands for
    landscapes/                    what events would gain a body, for each kind of goal
    training/                      the searches for genes
    kernels/                       the compiled loops under all of these
    model.py                       what the rest of the program calls
"""
