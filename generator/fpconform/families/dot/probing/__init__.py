"""Identifies a product's accumulator from its answers alone, for `audit --op dot`.

Sums of three terms show where the steps and promotions fall, and how many bits survive (measuring).
Of the units that those allow, rows near every cut leave the ones whose model (units) answers as the
backend does, and fresh dense rows confirm one (fitting).
"""

from fpconform.families import AccumulatorProbes
from fpconform.families.dot.probing.product import OPERATIONS, probed_cases
from fpconform.families.dot.probing.reporting import identify

PROBES = AccumulatorProbes(operations=tuple(OPERATIONS), cases=probed_cases, identify=identify)
