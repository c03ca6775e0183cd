"""What the read tools show of one commit."""
