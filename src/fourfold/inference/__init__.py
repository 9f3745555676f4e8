"""How sure a value is: intervals, resampling, paired tests and the choice of a threshold."""
