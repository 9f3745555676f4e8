"""Results become text, JSON, Markdown, CSV, plots and pages. Nothing here computes a metric."""
