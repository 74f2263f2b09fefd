"""Pricing a request to a model, holding its worst case, and settling to what it used."""
