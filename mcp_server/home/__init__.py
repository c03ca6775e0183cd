"""What a machine keeps beside its journals: settings, tokens, keys and logs."""
