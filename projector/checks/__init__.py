"""What may be wrong with notes or a change to them: warnings, lint and credentials."""
