"""The dialogs of the Data menu."""
