"""Arrays, dataframes and labels become one checked `Batch`. Every check and its message is here."""
