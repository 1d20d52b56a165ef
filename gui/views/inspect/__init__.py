"""The Inspect view: why each stage decided as it did."""
