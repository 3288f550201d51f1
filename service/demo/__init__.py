"""The demo: a study of fictional news items, answered by simulated participants."""
