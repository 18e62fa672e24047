"""Shows development in a window, exports it to files, and plots results, for any model.

A model describes what there is to see as a `Scene`, which gives `Panel`s: titled pictures.

- `scene`, `drawing`: those two types, and how a panel becomes an image.
- `window`, `dashboard`, `text`, `display`: the window's controls, its layout, its lettering, and
  whether there is a screen.
- `export`, `replay`: files of a development. `movies`, `trajectory` and `vector` are formats.
- `plots`, `robustness`: plots of a run, and the result of a robustness test.
"""
