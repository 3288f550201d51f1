"""Outside formats, to and from the values in `ciphe`."""
