"""Adding files of answers, and Prolific's demographic export, to a stored study.

`importing.import_files` is the use case. It has `planning` read the files and work out what they would add,
without a lock, and `storing` write that in one transaction. `history` lists and undoes imports.
"""
