"""Tasks for child processes, in a module that is quick to import."""

import os
import time


def describe_process(database):
    return os.getpid(), os.nice(0), os.environ["OMP_NUM_THREADS"]


def hang(database):
    time.sleep(60)


def die(database):
    os._exit(9)
