"""What Qualtrics and Label Studio share: saying which of an export's columns hold a judgment.

A hand-built survey says so in a mapping file. A survey that we wrote carries a key on every page.
"""
