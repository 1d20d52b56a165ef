"""The Train view: learning from the confirmed faces, and choosing among the results."""
