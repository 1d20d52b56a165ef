"""The Review view: a contact sheet on which about fifty faces are checked at once."""
