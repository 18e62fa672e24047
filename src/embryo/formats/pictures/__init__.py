"""Reading pictures as a viewer would show them.

`reading` is the entry point. It takes the stored samples (`rasters`), scales them to run from black
to white (`levels`), converts them to sRGB (`profiles`), and fills in transparency (`background`).
"""
