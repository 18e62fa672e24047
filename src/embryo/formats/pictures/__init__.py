"""Reading pictures as a viewer would show them."""
