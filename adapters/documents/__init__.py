"""Clustered documents, from the files that clustering tools and topic models write."""
