"""Tokens: how a caller over HTTP shows which actor it is."""
