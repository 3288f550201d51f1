"""How machines' answers compare with people's. docs/model-agreement.md describes it.

`graded` holds ratings that were made elsewhere, `fits` turns every kind of machine's answers into a number
for each document, `agreement` sets those against people's decisions, and `stand_ins` puts that in words.
"""
