"""What picture files and their sidecars say about a photo."""
