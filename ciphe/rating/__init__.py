"""A language model as a rater: the pages that it is asked, its prompt, and what its replies say."""
