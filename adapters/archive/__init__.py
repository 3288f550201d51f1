"""A study's pseudonymous archive: a ZIP from which every score and report can be made again."""

STUDY = "ciphe-study.json"
JUDGMENTS = "judgments.jsonl"
VERSION = 1
