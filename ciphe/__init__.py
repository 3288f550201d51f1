"""CIPHE: what people think of document clusters."""
