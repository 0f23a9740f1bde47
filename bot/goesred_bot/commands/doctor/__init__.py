"""`goesred-bot doctor`: checks everything that a review depends on, and gives a fix for each problem."""
