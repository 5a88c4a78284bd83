"""What answers at once, without Prefect: search, suggestions, a hunt's next step."""
