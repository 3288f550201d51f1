"""The people of a study: their states, verdicts, retakes and invitations."""
