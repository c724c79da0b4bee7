"""What a run's scores show: intervals, differences and the best set."""
