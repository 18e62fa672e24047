"""Learn or evolve a tiny network that, run in every cell, grows a picture and heals it.

Example:
    ```python
    import embryo

    result = embryo.optimize("flag.png", output="runs/first")
    print(result.reproduced)

    organism = embryo.load("runs/first")
    organism.develop()
    picture = organism.picture()
    ```
"""

import lazy_loader

# Each name in __init__.pyi is imported on first use, so that `--help` need not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
