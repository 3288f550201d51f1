"""What the dashboard and the API read. Each function makes a fixed number of queries, whatever the study."""
