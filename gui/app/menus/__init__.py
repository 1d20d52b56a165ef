"""The action tables of the menus that belong to no one view. Each view has its own table, in its `actions` module."""
