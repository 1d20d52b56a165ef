"""The main window, its menus and its start-up."""
