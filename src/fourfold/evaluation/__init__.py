"""From inputs to results: `evaluate`, its `Report`, and the findings."""
