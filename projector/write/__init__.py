"""From a request to one commit."""
