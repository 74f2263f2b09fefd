"""Telling people what needs them, by webhook or in Slack."""
