"""Heavy work, done in child processes so that web workers stay small and the survey stays quick.

`runner` starts a `child`, which calls one task from the other modules. Web workers import those modules to
name a task, so each task imports what is heavy itself, and takes and returns plain values.
"""
