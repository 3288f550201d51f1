"""Behind the dashboard and the API: accounts, and summaries that take a fixed number of queries."""
