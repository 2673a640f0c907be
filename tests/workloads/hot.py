"""Spends three times as long in heavy() as in light()."""

import sys
import time


def heavy(x):
    for i in range(30000):
        x = (x * 31 + i) % 1000003
    return x


def light(x):
    for i in range(10000):
        x = (x * 31 + i) % 1000003
    return x


def drive(seconds):
    x = 1
    while time.process_time() < seconds:
        x = light(heavy(x))


drive(float(sys.argv[1]))
