"""What each plot shows, apart from how it is drawn: by matplotlib, or in a page."""
