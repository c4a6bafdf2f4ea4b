"""`fpconform audit`: what backends and profiles do at the edges of each format.

An audit has two parts. The *matrix* has a row for each *edge*, such as overflow or -0, and a column
for each backend or profile (edges, cells, matrix). A *fingerprint* describes one backend from its
answers to some thousands of inputs, the *probes*: the switches that fit them (inference), the
nearest built-in profile (fingerprint), and the *deviations* from that profile. A backend that
declares no profile may also have an *alternative*, a profile that requires what `ocp` forbids.

With `--op`, an audit has neither part, and describes a product's *accumulator* (products).
"""
