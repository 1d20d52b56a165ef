"""The widgets that switch layers on and off, which the Label and Inspect views share."""
