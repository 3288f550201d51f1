"""Having a language model answer a stored study's pages."""
