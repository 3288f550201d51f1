"""Recruitment on Prolific.

`quotes` and `publishing` start it, `overview` says how it stands, `orders` and `decisions` record what an
admin wants, and `sync` does all the talking from then on. Money is in pence or cents throughout.
"""
