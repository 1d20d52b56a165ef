"""The dialogs that bring labels in and send them out."""
