"""Who may use the dashboard and the HTTP API."""
