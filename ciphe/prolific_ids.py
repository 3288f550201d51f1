"""The form of the ids that Prolific gives to participants, submissions and studies."""

ID_LENGTH = 24
ID_DIGIT = "[0-9a-f]"
PROLIFIC_ID = f"{ID_DIGIT}{{{ID_LENGTH}}}"
"""A regular expression without groups, for use inside others."""
