"""The register of these faults. A name in a case's id may be that of a file in this folder."""

from functools import partial

from zoo import parts

CONTRACT_FAULTS = {}
fault = partial(parts.fault, among=CONTRACT_FAULTS)
