"""Adapting a trained model to a user's labels, by learning from its errors on them."""
