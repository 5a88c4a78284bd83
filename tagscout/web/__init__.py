"""The web page: a thin layer over `tagscout.Library`."""
