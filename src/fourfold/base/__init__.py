"""What every layer shares: types, errors, and blocked work on threads."""
