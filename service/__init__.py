"""The survey service: storage, use cases, web pages and the command line."""
