"""A machine's guess, from the texts alone, at which documents people would keep."""
