"""Prefect flows: they order the tasks and publish reports."""
