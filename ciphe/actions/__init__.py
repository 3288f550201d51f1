"""What to do about each cluster, now that people have judged it.

`suggestions` gives each cluster its action, `merges` finds the clusters that were named alike, and `results`
holds the tables that every way in shows.
"""
