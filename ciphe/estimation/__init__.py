"""Estimates of CP for whole clusters and clusterings, from a mixed model of people's answers."""
