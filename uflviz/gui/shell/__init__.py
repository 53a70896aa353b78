"""The main window, the gallery, the menus and the dialogs."""
