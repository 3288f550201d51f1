"""Prolific's demographic export, in every generation of its headers."""
