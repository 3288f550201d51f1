"""Heavy work, done in child processes so that web workers stay small and the survey stays quick.

`runner` starts a `child`, which calls one use case. Web workers import its module to name it, so it imports
what is heavy itself, and takes and returns plain values.
"""
