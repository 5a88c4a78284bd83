"""Hunts as people take part in them: examples, questions, answers, and simulated crowds."""
