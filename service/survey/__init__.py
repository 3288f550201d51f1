"""A participant's way through a study: `arrivals`, then `seats`, then `pages`."""
