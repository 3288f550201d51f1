"""Prolific: its API, its statuses, its webhooks and its demographic export."""
