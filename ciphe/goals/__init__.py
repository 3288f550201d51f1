"""Studies with a goal, which choose their own samples round by round and stop once they have an answer."""
