"""Adding files of answers, and Prolific's demographic export, to a stored study.

`planning.plan` works out what files would add and changes nothing, so it is the preview. `storing.store`
carries a plan out, and `history` lists and undoes imports.
"""
